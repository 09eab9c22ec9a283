import { realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { WORKSPACE } from "../../core/protocol/layout.ts";
import type { SeatSpec } from "../../core/protocol/seat.ts";
import { ifPresent, isInside, listFolder, relativePath } from "../../platform/files.ts";

export const SEAT_AGENT = "four-powers-seat";
/** The type of the line that the plugin adds to the client's output for each of its retries. */
export const RETRY_EVENT = "four_powers_retry";

/** With more names than this in a folder, a search takes all of it. */
const MAX_NAMES = 500;

export interface PluginLimits extends Pick<SeatSpec, "root" | "handouts" | "hidden" | "denied"> {
  tools: string[];
}

interface PluginConfig {
  agent: Record<string, { permission?: Record<string, string> }>;
  mcp?: object;
  instructions?: string[];
}

interface ToolArguments {
  filePath?: string;
  path?: string;
  include?: string;
}

interface BusEvent {
  type: string;
  properties: { status?: { type: string } };
}

/** Runs inside a seat's OpenCode. The client's own permissions cannot keep a file from its search tool. */
export async function seatPlugin(limits: PluginLimits): Promise<object> {
  const { root, handouts, tools } = limits;
  const { DEPENDENCY_FOLDERS, unreadableMatcher } = await import(
    "../../features/discussions/seats/hidden.ts"
  );
  const isUnreadable = unreadableMatcher(limits);
  const real = (path: string): string =>
    ifPresent(() => realpathSync(resolve(root, path))) ?? resolve(root, path);

  function mayRead(path: string): boolean {
    const target = real(path);
    if (isInside(real(handouts), target) || target === root) return true;

    const ending = ifPresent(() => statSync(target).isDirectory()) ? "/" : "";
    const spellings = [target, resolve(root, path)].map(
      (file) => relativePath(root, file) + ending,
    );
    return isInside(root, target) && !spellings.some(isUnreadable);
  }

  /** The search tool skips what git ignores, unless its one glob names that. */
  function everythingIn(folder: string): string {
    const names = listFolder(folder).filter((name) => !DEPENDENCY_FOLDERS.includes(name));
    if (names.length === 0 || names.length > MAX_NAMES) return "*";

    const globs = names.map((name) => name.replace(/[^\p{L}\d._-]/gu, "\\$&"));
    return `{${globs.flatMap((glob) => [glob, `${glob}/**`]).join()}}`;
  }

  /** The same for the files of one pattern. It also names the folders of runs, or the search would not enter them. */
  function withRunFolders(include: string, folder: string): string {
    const runs = join(root, WORKSPACE, "runs");
    if (!isInside(folder, runs) || include.startsWith("!")) return include;

    const steps = [dirname(runs), runs, join(runs, "*")].filter(
      (step) => step !== folder && isInside(folder, step),
    );
    const files = withoutBraces(include).map((glob) =>
      glob.includes("/") ? glob.replace(/^\//, "") : `**/${glob}`,
    );
    return `{${[...files, ...steps.map((step) => relativePath(folder, step))].join()}}`;
  }

  return {
    async config(config: PluginConfig) {
      const permission = config.agent[SEAT_AGENT]?.permission ?? {};
      for (const tool of tools) permission[tool] = "allow";
      config.mcp = {};
      config.instructions = [];
    },

    /** `opencode run` says nothing while it waits, be it for hours. */
    async event({ event: { type, properties } }: { event: BusEvent }) {
      if (type !== "session.status" || properties.status?.type !== "retry") return;
      process.stdout.write(`${JSON.stringify({ type: RETRY_EVENT, retry: properties.status })}\n`);
    },

    /** The user's personal AGENTS.md comes after the seat's own rules. */
    async "experimental.chat.system.transform"(_: unknown, { system }: { system: string[] }) {
      for (const [index, text] of system.entries())
        system[index] = text.split(/^Instructions from: /m)[0] ?? "";
    },

    async "tool.execute.before"({ tool }: { tool: string }, { args }: { args: ToolArguments }) {
      const denied = [args.filePath, args.path].find((path) => path && !mayRead(path));
      if (denied) throw new Error(`${denied} is not for this seat to read.`);

      if (tool !== "grep") return;

      const folder = real(args.path ?? ".");
      args.include = args.include ? withRunFolders(args.include, folder) : everythingIn(folder);
    },

    async "tool.execute.after"(
      { tool, args }: { tool: string; args: ToolArguments },
      result: { output: string },
    ) {
      const { output } = result;
      const isShown = (line: string): boolean => !isAbsolute(line) || mayRead(line);

      // Under a file, the client adds the AGENTS.md of its folder as orders.
      if (tool === "read") result.output = output.split("\n<system-reminder>")[0] ?? "";
      if (tool === "glob")
        result.output = output.split("\n").filter(isShown).join("\n") || "No files found";
      if (tool !== "grep") return;

      const isNarrowed = args.include !== everythingIn(real(args.path ?? "."));
      const advice = isNarrowed ? ' To search all that git ignores too, leave "include" out.' : "";
      result.output = readableMatches(output, mayRead) || `No matches.${advice}`;
    },
  };
}

/** `*.{log,txt}` as one pattern for each choice, since older versions of rg take no braces within braces. */
function withoutBraces(glob: string): string[] {
  const [, before, choices, after] = /^(.*)\{([^{}]*)\}(.*)$/.exec(glob) ?? [];
  return choices?.split(",").flatMap((choice) => withoutBraces(before + choice + after)) ?? [glob];
}

/** A search prints each file's path and a colon, and under that its indented lines. */
function readableMatches(output: string, mayRead: (path: string) => boolean): string {
  const files = [...output.matchAll(/^(\S.*):\n(?: {2}.*\n*)+/gm)].filter(([, path = ""]) =>
    mayRead(path),
  );
  const cut = /^\(Results.*truncated.*/m.exec(output)?.[0] ?? "";

  return files.map(([lines]) => lines).join("") + cut;
}
