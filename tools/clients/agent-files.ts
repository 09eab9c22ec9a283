import { readdirSync } from "node:fs";
import { basename, extname, join } from "node:path";
import type { FoundAgent } from "../features/install/client.ts";
import { ifPresent, readText } from "../platform/files.ts";

/** The files with this extension at any depth, as the clients look for agents. */
export function agentFilePaths(folder: string, extension: string): string[] {
  const names = ifPresent(() => readdirSync(folder, { recursive: true, encoding: "utf8" })) ?? [];
  return names.filter((name) => extname(name) === extension).map((name) => join(folder, name));
}

/** An agent takes the name in its header, in YAML or TOML. One at the top of the folder also takes its file's name. */
export function agentsIn(folder: string, extension: string): FoundAgent[] {
  return agentFilePaths(folder, extension).map((path) => {
    const text = readText(path) ?? "";
    const declared = /^name *[:=] *["']?([\w -]+)/m.exec(text)?.slice(1) ?? [];
    const fileName =
      path === join(folder, basename(path)) ? [basename(basename(path, extension), ".agent")] : [];

    return { names: [...declared, ...fileName], path, text };
  });
}
