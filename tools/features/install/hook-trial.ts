import { existsSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { STATE_FILE } from "../../core/protocol/layout.ts";
import { readText, temporaryFolder, writeAtomic } from "../../platform/files.ts";
import { gitAnswer } from "../../platform/git.ts";
import { oneLine } from "../../platform/text.ts";
import { destination } from "./content.ts";
import { callsCheckFirst } from "./hook-lines.ts";
import type { HookPlace } from "./hook-places.ts";
import { lefthookWithOnly } from "./lefthook.ts";
import { runInGitShell } from "./shell.ts";

/** `untried`: the hook cannot be run without running commands of the user's, which may stash, reformat or upload. */
export type HookTrial = { result: "refuses" } | { result: "passes" | "untried"; reason: string };

/** How to run a hook with none of the user's commands: the file to start, and the settings that it must find. */
interface Rehearsal {
  entry: string;
  files?: Record<string, string>;
}

const REACHED = "four-powers-check-was-reached";

/** `init` may itself run in a git hook, whose variables would lead the trial into the real repository. */
const OUTSIDE_ANY_REPOSITORY = {
  GIT_DIR: undefined,
  GIT_COMMON_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
  GIT_OBJECT_DIRECTORY: undefined,
};

/**
 * Runs the real hook, through its manager, in a scratch repository with a state file staged. There the check is a
 * stand-in that always refuses, so the hook must reach it and then fail.
 */
export async function tryHook(root: string, place: HookPlace, script: string): Promise<HookTrial> {
  const rehearsal = await rehearsalOf(root, place, script);
  if (typeof rehearsal === "string") return { result: "untried", reason: rehearsal };

  using folder = temporaryFolder();
  const cwd = folder.path;

  const interpreter = /^#!.*\n/.exec(readText(join(root, script)) ?? "")?.[0] ?? "";
  const standIn = `${interpreter}: > ${REACHED}\nexit 1\n`;
  const files = { ...rehearsal.files, [STATE_FILE]: "# State\n", [script]: standIn };
  for (const [path, text] of Object.entries(files)) writeAtomic(join(cwd, path), text, 0o755);

  // A manager may skip its work on some branches, so the scratch repository is on the same one.
  const branch = (await gitAnswer(root, ["branch", "--show-current"])) || "detached";
  const staged = [STATE_FILE, ...Object.keys(files).filter(isFrameworkConfig)];
  const env = {
    ...OUTSIDE_ANY_REPOSITORY,
    PRE_COMMIT_HOME: join(cwd, ".git/cache"),
    PREK_HOME: join(cwd, ".git/cache"),
  };

  const { execa } = await import("execa");
  await execa("git", ["init", "--quiet", "--template=", `--initial-branch=${branch}`], {
    cwd,
    env,
  });
  await execa("git", ["add", "--force", "--", ...staged], { cwd, env });
  const { failed, all } = await runInGitShell('"$1"', [rehearsal.entry], { cwd, env });

  const isReached = existsSync(join(cwd, REACHED));
  if (isReached && failed) return { result: "refuses" };

  const fault = isReached
    ? "let a commit through that the check refused"
    : "never reached the check";
  const said = oneLine(stripVTControlCharacters(all).replace(/[─│╭╮╰╯]+/g, " "), 200);
  return {
    result: "passes",
    reason: `In a trial, ${place.entry} ${fault}.${said && ` It said: ${said}`}`,
  };
}

async function rehearsalOf(
  root: string,
  place: HookPlace,
  script: string,
): Promise<Rehearsal | string> {
  const { entry, file, manager, event } = place;
  const hook = readText(entry) ?? "";
  if (destination(file) === destination(join(root, script))) return { entry: `./${script}` };

  const isFirst = callsCheckFirst(readText(file) ?? "", file, script);
  if (manager === "lefthook" && !isFirst) {
    const settings = await lefthookWithOnly(root, hook, event, script);
    if (!settings) return "lefthook did not print its settings.";
    // lefthook writes its hooks anew when it finds other settings, so it gets a copy.
    return { entry: `./${event}`, files: { [event]: hook, "lefthook.json": settings } };
  }

  if (!isFirst) return `${file} names the check, but running it would also run your own commands.`;
  if (manager !== "pre-commit") return { entry };

  const namesOtherSettings = /--cd\b|--config[= ](?!\.pre-commit-config\.yaml\b)/.test(hook);
  if (namesOtherSettings)
    return `${entry} names the checks to run, and running it would run those too.`;
  return { entry, files: { ".pre-commit-config.yaml": "repos: []\n" } };
}

/** The framework refuses to run while its settings are not staged. */
function isFrameworkConfig(path: string): boolean {
  return path.startsWith(".pre-commit");
}
