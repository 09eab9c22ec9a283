import { existsSync } from "node:fs";
import { join } from "node:path";
import { isInside, readText } from "../../platform/files.ts";
import type { Project } from "../../platform/project.ts";
import { findBlock, withBlock } from "./block.ts";
import { destination, digest, mentions, readExact, shownPath } from "./content.ts";
import { callLines, GIT_EVENTS, withoutCallLines } from "./hook-lines.ts";
import { HOOK, HOOK_ASIDE, type HookPlace, hookPlaces } from "./hook-places.ts";
import type { Manifest } from "./manifest.ts";
import type { FilePlan } from "./plan.ts";
import { SHIPPED, textOf } from "./prompts.ts";

/** Hook files differ from clone to clone, so no manifest lists them. This line marks the ones that we made. */
const NEW_HOOK = "#!/bin/sh\n# Made by four-powers. Your own commands can go here too.\n";

/** Where our script is, or will be. */
export function hookScript(root: string, manifest?: Manifest): string {
  const known = [HOOK, HOOK_ASIDE].find((path) => manifest?.files[path]);
  const present = readText(join(root, HOOK));
  return (
    known ??
    (present === undefined || digest(present) === digest(textOf(SHIPPED, HOOK)) ? HOOK : HOOK_ASIDE)
  );
}

/** The plans that make git run our script, and what is left for the user to do. */
export async function wireHook(
  project: Required<Project>,
  script: string,
): Promise<{ plans: FilePlan[]; manual: string[] }> {
  const { root } = project;
  const places = await hookPlaces(project, script);

  // Lines that are already there are written again, since an earlier release's may differ.
  const isDue = ({ state, file }: HookPlace): boolean =>
    state === "open" || (state === "wired" && hasOurLines(project, file));
  // husky takes over from .git/hooks at the next "npm install", so its files get the lines even before that.
  const later = huskyFiles(root).filter(
    (file) => hasOurLines(project, file) || !mentions(readText(file), script),
  );

  const files = new Set(
    [...places.filter(isDue).map(({ file }) => file), ...later].map(destination),
  );
  files.delete(destination(join(root, script)));

  const wiring = [...files].map((file): FilePlan => {
    const before = readExact(file);
    const after = withBlock(
      withoutCallLines(before ?? NEW_HOOK, file),
      file,
      callLines(script),
      true,
    );
    const isHuskys = huskyFiles(root).includes(file) && before !== undefined;
    return { path: shownPath(root, file), before, after, executable: !isHuskys };
  });

  // The first release put its lines in prek's own hook, where they would now run the check twice.
  const shims = places.filter(
    ({ manager, entry }) => manager === "pre-commit" && hasOurLines(project, entry),
  );
  const unwiring = shims.map(({ entry }) => unwire(root, destination(entry)));

  return {
    plans: [...wiring, ...unwiring],
    manual: [...new Set(places.flatMap(({ manual }) => manual ?? []))],
  };
}

/** `sharedToo` also takes our lines out of the hooks in git's own folder, which all worktrees share. */
export async function unwireHook(
  project: Required<Project>,
  script: string,
  sharedToo: boolean,
): Promise<FilePlan[]> {
  const { root, gitDir } = project;
  const places = (await hookPlaces(project, script)).map(({ file }) => file);
  // A hook manager that came after us has moved our file to one of these names.
  const own = GIT_EVENTS.flatMap((event) =>
    ["", ".legacy", ".old"].map((end) => join(gitDir, "hooks", event + end)),
  );

  const files = [...new Set([...places, ...own, ...huskyFiles(root)].map(destination))];
  return files
    .filter((file) => hasOurLines(project, file) && (sharedToo || !isInside(gitDir, file)))
    .map((file) => unwire(root, file));
}

function unwire(root: string, file: string): FilePlan {
  const before = readExact(file) ?? "";
  const after = withoutCallLines(before, file);
  return {
    path: shownPath(root, file),
    before,
    after: digest(after) === digest(NEW_HOOK) ? undefined : after,
  };
}

/** A file outside the project is never ours to change, whatever it holds. */
function hasOurLines({ root, gitDir }: Required<Project>, file: string): boolean {
  const isInProject = [root, gitDir].some((top) => isInside(top, destination(file)));
  return isInProject && findBlock(readText(file) ?? "", file) !== undefined;
}

function huskyFiles(root: string): string[] {
  return existsSync(join(root, ".husky"))
    ? GIT_EVENTS.map((event) => join(root, ".husky", event))
    : [];
}
