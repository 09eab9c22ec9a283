import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import type { SeatSpec } from "../../core/protocol/seat.ts";
import { ifPresent, isInside, relativePath } from "../../platform/files.ts";

export const SEAT_AGENT = "four-powers-seat";

const READ = ["read", "glob", "grep", "external_directory"];
const TOOLS = { none: [], read: READ, web: [...READ, "webfetch", "websearch"] };

type Limits = Pick<SeatSpec, "root" | "handouts" | "hidden" | "tools">;

interface PluginConfig {
  agent: Record<string, { permission?: Record<string, string> }>;
  mcp?: object;
  instructions?: string[];
}

/** Runs inside a seat's OpenCode. The client's own permissions cannot keep a file from its search tool. */
export async function seatPlugin({ root, handouts, hidden, tools }: Limits): Promise<object> {
  const isHidden = (await import("../../features/discussions/seats/hidden.ts")).matcher(hidden);
  const real = (path: string): string => ifPresent(() => realpathSync(resolve(root, path))) ?? resolve(root, path);
  const mayRead = (path: string): boolean =>
    isInside(real(handouts), real(path)) ||
    (isInside(root, real(path)) &&
      ![real(path), resolve(root, path)].some((file) => isHidden(relativePath(root, file))));
  return {
    async config(config: PluginConfig) {
      const permission = config.agent[SEAT_AGENT]?.permission ?? {};
      for (const tool of TOOLS[tools]) permission[tool] = "allow";
      config.mcp = {};
      config.instructions = [];
    },

    async "tool.execute.before"(_: unknown, { args }: { args: { filePath?: string; path?: string } }) {
      const denied = [args.filePath, args.path].find((path) => path && !mayRead(path));
      if (denied) throw new Error(`${denied} is not for this seat to read.`);
    },

    async "tool.execute.after"({ tool }: { tool: string }, result: { output: string }) {
      // Under a file, the client adds the AGENTS.md of its folder as orders.
      if (tool === "read") result.output = result.output.split("\n<system-reminder>")[0] ?? "";
      if (tool !== "grep") return;
      // A search prints each file's path and a colon, and under that its indented lines.
      const files = [...result.output.matchAll(/^(\S.*):\n(?: {2}.*\n*)+/gm)].filter(([, path = ""]) => mayRead(path));
      const cut = /^\(Results.*truncated.*/m.exec(result.output)?.[0] ?? "";
      result.output = files.map(([lines]) => lines).join("") + cut || "No matches.";
    },
  };
}
