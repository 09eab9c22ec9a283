import { existsSync } from "node:fs";
import { join } from "node:path";
import { agentName } from "../../core/protocol/agent-names.ts";
import { NOTES, RECORDS, STATE_FILE, WORKSPACE } from "../../core/protocol/layout.ts";
import { isInside, relativePath } from "../../platform/files.ts";
import { gitList } from "../../platform/git.ts";
import { findProject } from "../../platform/project.ts";
import { listSome, plural } from "../../platform/text.ts";
import { backupPath } from "./apply.ts";
import { installersOf } from "./clients.ts";
import { destination } from "./content.ts";
import { hookScript } from "./git-hook.ts";
import { gitHookWarnings } from "./git-hook-checks.ts";
import { CHECK_IN_CI } from "./hook-places.ts";
import type { InstallResult } from "./install.ts";
import { isShared } from "./manifest.ts";
import { personalAgentsCheck } from "./own-agents.ts";
import type { FilePlan, KeptText } from "./plan.ts";
import type { Site } from "./site.ts";
import { difference } from "./text-merge.ts";

/** What `init` or `uninstall` did, or would do. */
export interface InstallSummary {
  root: string;
  version?: string;
  clients: string[];
  dryRun: boolean;
  changes: { action: "added" | "changed" | "removed"; path: string }[];
  /** The edited files that took up the kit's changes. */
  merged: string[];
  kept: KeptFile[];
  warnings: string[];
  next: string[];
}

interface KeptFile {
  path: string;
  reason: string;
  /** From the kit's text to the user's. */
  difference?: string;
  /** On a conflict, what the user changed in the text that the kit last wrote. */
  edits?: string;
}

export async function summarise(
  site: Site,
  result: InstallResult,
  dryRun = false,
): Promise<InstallSummary> {
  const { plans, next } = result;
  return {
    root: site.root,
    version: next?.version,
    clients: next?.clients ?? [],
    dryRun,
    changes: plans
      .filter(({ kept, before, after }) => !kept || before !== after)
      .map((plan) => ({ action: action(plan), path: plan.path })),
    merged: plans.filter(({ mergedFrom }) => mergedFrom !== undefined).map(({ path }) => path),
    kept: await Promise.all(
      plans.flatMap(({ path, kept }) => (kept ? [describeKept(path, kept)] : [])),
    ),
    warnings: await warnings(site, result, dryRun),
    next: dryRun ? [] : await nextSteps(site, result),
  };
}

export function renderSummary({ bundles }: Site, summary: InstallSummary): string {
  const { dryRun, changes, merged, kept, warnings, next } = summary;
  const sections = [
    [headline(summary), ...changeRows(changes, bundles)],
    merged.map((path) => `Merged ${path}: it has the kit's changes and your edits.`),
    ...kept.map(renderKept),
    ...warnings.map((warning) => [warning]),
    next.length > 0 ? ["Next:", ...next.map((plan) => `  - ${plan}`)] : [],
    dryRun ? ["This was a dry run: nothing was written."] : [],
  ];
  return sections
    .map((lines) => lines.filter(Boolean).join("\n"))
    .filter(Boolean)
    .join("\n\n");
}

function headline({ root, version, clients, dryRun, changes }: InstallSummary): string {
  const subject = version
    ? `Four Powers ${version} for ${clients.join(", ")} in ${root}`
    : `Four Powers in ${root}`;
  if (changes.length === 0) return `${subject}: ${version ? "up to date" : "nothing to remove"}.`;

  return `${subject}: ${plural(changes.length, "file")} ${dryRun ? "would change" : "changed"}.`;
}

/** The bundles, and the files of one skill, share a row. */
function changeRows(changes: InstallSummary["changes"], bundles: string): string[] {
  const rows = new Map<string, string[]>();
  for (const { action, path } of changes) {
    const group = path.startsWith(`${bundles}/`)
      ? `${bundles}/`
      : (/^.*\/skills\/[^/]+\//.exec(path)?.[0] ?? path);
    const row = `  ${action.padEnd(8)}${group}`;
    rows.getOrInsert(row, []).push(`  ${action.padEnd(8)}${path}`);
  }

  return [...rows].flatMap(([row, files]) =>
    files.length > 1 ? `${row} (${files.length} files)` : files,
  );
}

function action({ before, after }: FilePlan): InstallSummary["changes"][number]["action"] {
  if (before === undefined) return "added";
  return after === undefined ? "removed" : "changed";
}

function renderKept({ path, reason, difference, edits }: KeptFile): string[] {
  const indented = (text = ""): string => text.replace(/^(?=.)/gm, "    ");
  const ownEdits = edits ? ["  Your edits, to make again afterwards:", indented(edits)] : [];
  return [`Kept ${path}: ${reason}`, indented(difference), ...ownEdits];
}

async function describeKept(
  path: string,
  { why, isBlock, ours, theirs, base }: KeptText,
): Promise<KeptFile> {
  const cause = {
    theirs: "it is your own, and stands in for the kit's.",
    edited: "you edited the kit's text.",
    conflict:
      "you edited lines that the kit has changed too. That conflict leaves it without this upgrade.",
  }[why];
  // The rest of a file that holds a block is the user's, and must not go with it.
  const clear = isBlock ? "delete the lines between the kit's markers" : "move the file away";
  if (ours === undefined) return { path, reason: `${cause} If you no longer want it, ${clear}.` };

  return {
    path,
    reason: `${cause} To get the kit's (-) in place of yours (+), ${clear} and run init again.`,
    difference: await difference(ours, theirs),
    edits: base && (await difference(base, theirs)),
  };
}

async function warnings(site: Site, result: InstallResult, dryRun: boolean): Promise<string[]> {
  const { plans, previous, next } = result;
  const renamed = next?.renamed?.filter((role) => !previous?.renamed?.includes(role)) ?? [];
  const installers = await installersOf(site, next && !dryRun ? next.clients : []);
  const saved = plans.filter(({ backup }) => backup);
  const added = plans
    .filter(({ trace, before }) => trace && before === undefined)
    .map(({ path }) => path);
  const personal = site.project && next && (await personalAgentsCheck(site, next));

  return [
    ...renamed.map(
      (role) =>
        `Your own "${role}" agent stays as it is. The kit's is installed as "${agentName(role, renamed)}".`,
    ),
    ...(personal?.problem ? [`${personal.problem} ${personal.fix}`] : []),
    ...installers.flatMap((installer) => installer.warnings?.(site) ?? []),
    ...saved.map(
      (plan) =>
        `${plan.path} was edited, and must match the rest. Your copy: ${backupPath(plan, site.backups)}`,
    ),
    ...(site.project && added.length > 0 ? await unshared(site.root, added.filter(isShared)) : []),
    ...(result.warnings ?? []),
    ...(await commitCheckWarnings(site, result, dryRun)),
  ];
}

async function commitCheckWarnings(
  { root, project }: Site,
  { next, manual = [] }: InstallResult,
  dryRun: boolean,
): Promise<string[]> {
  if (!project || !next) return [];
  if (manual.length > 0)
    return [["The commit check is not active yet.", ...manual, CHECK_IN_CI].join("\n")];

  return gitHookWarnings(project, hookScript(root, next), !dryRun);
}

/** Why a commit would leave out some of these files. */
async function unshared(root: string, paths: string[]): Promise<string[]> {
  const tops = [...new Set(paths.map((path) => path.replace(/\/.*/, "")))];
  const foreign = tops.filter((top) => findProject(destination(join(root, top))).root !== root);

  // Git refuses the whole question if one path leads through a link, and exits 1 if it ignores none.
  const real = paths
    .map((path) => destination(join(root, path)))
    .filter((file) => isInside(root, file));
  const input = real.map((file) => relativePath(root, file)).join("\0");
  const ignored = await gitList(root, ["check-ignore", "--no-index", "-z", "--stdin"], {
    input,
  }).catch(() => []);
  const loss = "so teammates and worktrees will lack";

  return [
    ...foreign.map(
      (top) =>
        `${top} is a submodule or a link out of this repository, ${loss} the kit's part of it.`,
    ),
    ...(ignored.length > 0
      ? [`Git ignores ${listSome(ignored, 3)}, ${loss} them. Add them with "git add -f".`]
      : []),
  ];
}

async function nextSteps(site: Site, { previous, next, plans }: InstallResult): Promise<string[]> {
  const { root, project } = site;
  if (!next) {
    const left = [NOTES, WORKSPACE].filter(
      (folder) => project && previous && existsSync(join(root, folder)),
    );
    return left.length > 0
      ? [`Your records stay in ${left.map((folder) => `${folder}/`).join(" and ")}.`]
      : [];
  }

  const records = plans.filter(({ path }) => path.startsWith(`${RECORDS}/`));
  const commitRecords =
    records.length > 0
      ? [`Commit the new records in ${RECORDS}/, so that other clones see what is blocked.`]
      : [];
  if (!plans.some(({ trace, kept }) => trace && !kept)) return commitRecords;

  const installers = await installersOf(site, next.clients);
  const test = `Test the installation with: ${site.init.replace(" init", " doctor")}`;
  if (!project) {
    const titles = installers.map(({ title }) => title).join(", ");
    return [
      `Restart ${titles}.`,
      "For the rules, the archive and the gates, also run init in each project.",
      test,
    ];
  }

  const hasNewState = plans.some(({ path }) => path === STATE_FILE);
  return [
    "Commit these files: teammates, and agents in worktrees, get the kit from git.",
    ...commitRecords,
    ...installers.flatMap((installer) => installer.nextSteps(site)),
    ...(hasNewState ? [`Tell the agent your goal. It keeps it in ${STATE_FILE}.`] : []),
    test,
  ];
}
