import { execFile } from "node:child_process";
import { join } from "node:path";
import type { HookAnswer, HookCall } from "../../core/protocol/hook.ts";
import { oneLine } from "../../platform/text.ts";

const TIMEOUT_MS = 600_000;

/** Calls the hook. Inside OpenCode `process.execPath` is not Node, so Node comes from PATH. A failure only warns. */
export function callHook(call: HookCall): Promise<HookAnswer> {
  const args = [join(__dirname, "four-powers.cjs"), "hook", "opencode"];
  return new Promise((resolve) => {
    const child = execFile(
      "node",
      args,
      { timeout: TIMEOUT_MS, maxBuffer: 2 ** 30 },
      (error, stdout, stderr) => {
        const cause = oneLine(error?.message ?? stderr, 300);
        const warning = `Four Powers could not archive or check this step: ${cause} Run its doctor command.`;
        resolve(error || (cause && !stdout) ? { warning } : JSON.parse(stdout || "{}"));
      },
    );
    child.stdin?.on("error", () => {}).end(JSON.stringify(call));
  });
}
