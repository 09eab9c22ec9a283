import type { HookAdapter, HookCall } from "../../core/protocol/hook.ts";

/** OpenCode has no hooks that run a command. Its plugin (plugin.ts) translates, and sends the kit's own words. */
export const adapter: HookAdapter = {
  async read(payload) {
    const { conversation, cwd, event } = payload as Partial<HookCall>;
    if (typeof conversation !== "string" || typeof cwd !== "string" || !event?.kind) return [];
    const delivered: HookCall[] =
      event.kind === "reply"
        ? [{ conversation, cwd, event: { kind: "delivered", thread: event.thread } }]
        : [];
    return [{ conversation, cwd, event }, ...delivered];
  },
  write: (answer) => (Object.values(answer).some(Boolean) ? answer : undefined),
};
