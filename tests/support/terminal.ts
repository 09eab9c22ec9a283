import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { claudeEnv } from "./clients.ts";
import { folder } from "./scratch.ts";

/** The interactive Claude Code in a tmux server of its own, past its first-run questions. */
export async function interactiveClaude(repo, model, { args = [], env: more = {} } = {}) {
  const env = { ...claudeEnv(repo, model), ...more };
  const config = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [env.ANTHROPIC_API_KEY], rejected: [] },
    projects: { [repo.dir]: { hasTrustDialogAccepted: true } },
  };
  mkdirSync(env.CLAUDE_CONFIG_DIR, { recursive: true });
  writeFileSync(join(env.CLAUDE_CONFIG_DIR, ".claude.json"), JSON.stringify(config));
  const socket = join(folder(), "tmux");
  const tmux = (...words) => repo.exec("tmux", ["-S", socket, ...words], { env });
  const screen = async () => (await tmux("capture-pane", "-p", "-S", "-200")).stdout;
  await tmux("new-session", "-d", "-x", "160", "-y", "50", ["claude", ...args].join(" "));

  /** Waits for a condition, and meanwhile says yes to each question about a tool call. */
  async function until(done) {
    for (const end = Date.now() + 45_000; Date.now() < end; await sleep(250)) {
      const shown = await screen();
      if (await done(shown)) return;
      if (/❯ No\n/.test(shown)) await tmux("send-keys", "Down");
      else if (/❯ (1\. )?Yes|enter to stay in auto mode/.test(shown)) await tmux("send-keys", "Enter");
    }
    throw new Error(`The client did not get there:\n${await screen()}`);
  }

  await until((shown) => shown.includes("❯"));
  return {
    screen,
    until,
    async type(text) {
      await tmux("send-keys", "-l", text);
      await until((shown) => shown.includes(text));
      await tmux("send-keys", "Enter");
    },
    close: () => tmux("kill-server"),
  };
}
