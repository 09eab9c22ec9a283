import type { HookAdapter } from "../core/protocol/hook.ts";
import type { Client } from "../core/protocol/names.ts";
import type { Driver } from "../core/protocol/seat.ts";
import type { ClientInstaller } from "../features/install/client.ts";

/** Each client's three parts, loaded on first use. The command line hands them to the features, which know no client. */
export const HOOK_ADAPTERS: Record<Client, () => Promise<{ adapter: HookAdapter }>> = {
  claude: () => import("./claude/hook.ts"),
  codex: () => import("./codex/hook.ts"),
  opencode: () => import("./opencode/hook.ts"),
  copilot: () => import("./copilot/hook.ts"),
};

export const INSTALLERS: Record<Client, () => Promise<{ installer: ClientInstaller }>> = {
  claude: () => import("./claude/install.ts"),
  codex: () => import("./codex/install.ts"),
  opencode: () => import("./opencode/install.ts"),
  copilot: () => import("./copilot/install.ts"),
};

export const SEAT_DRIVERS: Partial<Record<Client, () => Promise<{ driver: Driver }>>> = {
  claude: () => import("./claude/seat.ts"),
  codex: () => import("./codex/seat.ts"),
  opencode: () => import("./opencode/seat.ts"),
};
