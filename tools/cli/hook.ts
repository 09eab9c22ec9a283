import { readFileSync } from "node:fs";
import { HOOK_ADAPTERS } from "../clients/registry.ts";
import type { HookAnswer } from "../core/protocol/hook.ts";
import { CLIENTS } from "../core/protocol/names.ts";
import { handleHook } from "../features/hooks/handle.ts";
import { explain } from "../platform/errors.ts";
import { requireSupportedNode } from "../platform/node-version.ts";
import { write } from "./output.ts";

/** `four-powers hook <client>`. It always exits 0, since to some clients any other code blocks the user's work. */
export async function main(): Promise<void> {
  try {
    const client = CLIENTS.find((name) => name === (process.argv[3] ?? "claude"));
    if (!client)
      throw new Error(
        `Clients call "hook <client>" with JSON on stdin. Example: four-powers hook ${CLIENTS[0]}`,
      );
    const payload = JSON.parse(readFileSync(0, "utf8").trim() || "{}") ?? {};
    if (payload.four_powers_probe) {
      requireSupportedNode();
      return send({ four_powers: KIT_VERSION });
    }

    const { adapter } = await HOOK_ADAPTERS[client]();
    const answers: HookAnswer[] = [];
    for (const call of await adapter.read(payload))
      answers.push(await handleHook(client, call, __dirname));
    send(adapter.write(merge(answers), payload));
  } catch (error) {
    process.stderr.write(`Four Powers: ${explain(error)}\n`);
  }
}

function merge(answers: HookAnswer[]): HookAnswer {
  const all = (key: keyof HookAnswer): string | undefined =>
    answers.flatMap((answer) => answer[key] ?? []).join("\n") || undefined;
  return {
    refuse: all("refuse"),
    prompt: all("prompt"),
    context: all("context"),
    warning: all("warning"),
  };
}

function send(output: object | undefined): void {
  if (output) write(`${JSON.stringify(output)}\n`);
}
