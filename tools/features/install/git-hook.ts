import { existsSync } from "node:fs";
import { join } from "node:path";
import { isInside, readText, relativePath } from "../../platform/files.ts";
import type { Project } from "../../platform/project.ts";
import { findBlock, withBlock, withoutBlock } from "./block.ts";
import { destination, digest, mentions, readExact } from "./content.ts";
import { GIT_EVENTS, HOOK, HOOK_ASIDE, hookPlaces } from "./hook-places.ts";
import type { Manifest } from "./manifest.ts";
import type { FilePlan } from "./plan.ts";
import { SHIPPED, textOf } from "./prompts.ts";

/** Hook files differ from clone to clone, so no manifest lists them. This line marks the ones that we made. */
const NEW_HOOK = "#!/bin/sh\n# Made by four-powers. Your own commands can go here too.\n";

/** Where our script is, or will be. */
export function hookScript(root: string, manifest?: Manifest): string {
  const known = [HOOK, HOOK_ASIDE].find((path) => manifest?.files[path]);
  const present = readText(join(root, HOOK));
  return known ?? (present === undefined || digest(present) === digest(textOf(SHIPPED, HOOK)) ? HOOK : HOOK_ASIDE);
}

/** The steps that make git run our script, and what is left for the user to do. */
export async function wireHook(
  project: Required<Project>,
  script: string,
): Promise<{ steps: FilePlan[]; manual: string[] }> {
  const { root } = project;
  const places = await hookPlaces(project, script);
  const open = places.filter(({ state }) => state === "open").map(({ file }) => file);
  // husky takes over from .git/hooks at the next "npm install", so its files get the line even before that.
  const later = huskyFiles(root).filter((file) => !mentions(readText(file), script));
  const own = destination(join(root, script));
  const files = [...new Set([...open, ...later].map(destination))].filter((file) => file !== own);
  const steps = files.map((file): FilePlan => {
    const before = readExact(file);
    const after = withBlock(unwired(before ?? NEW_HOOK, file), file, callLines(script), true);
    const isHuskys = huskyFiles(root).includes(file) && before !== undefined;
    return { path: shown(root, file), before, after, executable: !isHuskys };
  });
  return { steps, manual: [...new Set(places.flatMap(({ manual }) => manual ?? []))] };
}

export async function unwireHook(project: Required<Project>, script: string, sharedToo: boolean): Promise<FilePlan[]> {
  const { root, gitDir } = project;
  const places = (await hookPlaces(project, script)).map(({ file }) => file);
  // A hook manager that came after us has moved our file to one of these names.
  const own = GIT_EVENTS.flatMap((event) => ["", ".legacy", ".old"].map((end) => join(gitDir, "hooks", event + end)));
  const files = [...new Set([...places, ...own, ...huskyFiles(root)].map(destination))];
  return files.flatMap((file) => {
    const isOurs = isInside(gitDir, file) ? sharedToo : isInside(root, file);
    if (!isOurs || !findBlock(readText(file) ?? "", file)) return [];
    const before = readExact(file) ?? "";
    const after = unwired(before, file);
    return [{ path: shown(root, file), before, after: digest(after) === digest(NEW_HOOK) ? undefined : after }];
  });
}

/** A linked worktree may not have the script yet. A branch from before the kit has none, and commits as it did. */
function callLines(script: string): string {
  return [
    `four_powers=${script}`,
    '[ -f "$four_powers" ] || four_powers="$(git rev-parse --git-common-dir)/../$four_powers"',
    '[ ! -f "$four_powers" ] || sh "$four_powers" || exit 1',
  ].join("\n");
}

function unwired(text: string, file: string): string {
  const found = findBlock(text, file);
  return found ? withoutBlock(text, found) : text;
}

function huskyFiles(root: string): string[] {
  return existsSync(join(root, ".husky")) ? GIT_EVENTS.map((event) => join(root, ".husky", event)) : [];
}

function shown(root: string, file: string): string {
  return isInside(root, file) ? relativePath(root, file) : file;
}
