import { accessSync, constants, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { addTokens, NO_TOKENS, type Tokens } from "../../core/protocol/entry.ts";
import type { ClientProcess, Driver, SeatReply } from "../../core/protocol/seat.ts";
import { errorCode } from "../../platform/errors.ts";
import { userFolder } from "./home.ts";
import { seatConfig } from "./seat-config.ts";
import { tokensOf, type Usage } from "./transcript.ts";

/** The fields that we use of the events of `codex exec --json`. */
interface ExecEvent {
  type: string;
  thread_id?: string;
  item?: { type: string; text?: string; aggregated_output?: string; exit_code?: number | null };
  usage?: Usage;
  error?: { message: string };
}

interface CodexThread {
  id?: string;
  /** The client's running total, of which each reply gets its own part. */
  used: Tokens;
}

export const driver: Driver = {
  program: "codex",
  login: 'Run "codex login".',
  streams: false,
  isHost: () => Boolean(process.env.CODEX_THREAD_ID),
  sandboxDenies,
  open(spec, launch) {
    const schema = join(spec.scratch, "schema.json");
    const rules = join(spec.scratch, "rules.md");
    writeFileSync(schema, JSON.stringify(spec.schema));
    writeFileSync(rules, spec.system);
    const thread: CodexThread = { used: NO_TOKENS };
    return {
      async ask(prompt) {
        const config = (await seatConfig(spec, rules)).flatMap((setting) => ["--config", setting]);
        const resume = thread.id ? ["resume", thread.id] : [];
        const flags = ["--json", "--skip-git-repo-check", "--ignore-rules", "--output-schema", schema];
        const child = launch(["exec", ...config, ...resume, ...flags, "-"]);
        child.write(prompt);
        child.end();
        return { model: spec.model, ...(await readReply(child, thread)) };
      },
    };
  },
};

/** Codex also sets its network variable for a command that the user let out, so the sandbox itself must show. */
function sandboxDenies(): string | undefined {
  const { CODEX_SANDBOX_NETWORK_DISABLED: offline, CODEX_SANDBOX: onMacOS, CODEX_THREAD_ID: inCodex } = process.env;
  if (offline && (onMacOS || isForbidden(networkInterfaces))) return "the network";
  const isReadOnly = inCodex && isForbidden(() => accessSync(userFolder(), constants.W_OK));
  return isReadOnly ? "writes to the client's own folder" : undefined;
}

function isForbidden(call: () => unknown): boolean {
  try {
    call();
    return false;
  } catch (error) {
    return errorCode(error) !== "ENOENT";
  }
}

/** It reads to the end, since the thread cannot be resumed while this process still has it. */
async function readReply(child: ClientProcess, thread: CodexThread): Promise<SeatReply> {
  const reply: SeatReply = {};
  for (let event = await child.next<ExecEvent>(); event; event = await child.next<ExecEvent>()) {
    const { type, item, usage, error } = event;
    thread.id ??= event.thread_id;
    if (item?.type === "agent_message") reply.answer = item.text;
    // A seat that can read nothing would still answer, and nobody would know.
    if (item?.exit_code && item.aggregated_output?.startsWith("bwrap: "))
      reply.error = { message: `Codex cannot start its sandbox: ${item.aggregated_output}`, status: 400 };
    if (type === "turn.failed" && error) reply.error = { message: error.message, status: statusOf(error.message) };
    if (type !== "turn.completed") continue;
    reply.tokens = addTokens(tokensOf(usage), thread.used, -1);
    thread.used = tokensOf(usage);
  }
  if (!reply.error && !reply.tokens) reply.error = { message: await child.exitReport() };
  return reply.error ? { ...reply, answer: undefined } : reply;
}

/** The client gives the status only in its words, and for a bad request only the provider's own JSON. */
function statusOf(message: string): number | undefined {
  if (/^Missing environment variable/.test(message)) return 401;
  return Number(/\bstatus:? (\d{3})\b/.exec(message)?.[1]) || (message.startsWith("{") ? 400 : undefined);
}
