import { join } from "node:path";
import * as v from "valibot";
import type { Fingerprints } from "../../core/protocol/entry.ts";
import { NOTES } from "../../core/protocol/layout.ts";
import { redactorFor } from "../../core/records/redact.ts";
import { ABSENT, parseContentId } from "../../core/snapshots/content-id.ts";
import { fingerprints } from "../../core/snapshots/snapshot.ts";
import { UsageError } from "../../platform/errors.ts";
import { sha256, writeAtomic } from "../../platform/files.ts";
import { gitAnswer } from "../../platform/git.ts";
import type { Project } from "../../platform/project.ts";
import { oneLine, today } from "../../platform/text.ts";
import { type Range, readTexts } from "./range.ts";
import type { Violation } from "./violation.ts";

export const VOUCHES = `${NOTES}/vouches`;

/** A person's word for the content of some files. Each is a file of its own, so that two never conflict. */
export interface Vouch {
  by: string;
  date: string;
  reason: string;
  files: Fingerprints;
}

const schema = v.object({
  by: v.string(),
  date: v.string(),
  reason: v.pipe(v.string(), v.trim(), v.nonEmpty()),
  files: v.record(v.string(), v.string()),
});

/** Vouches for these files as they are in the worktree. Returns the path of the file to commit. */
export async function writeVouch(
  project: Project,
  paths: string[],
  why: string,
): Promise<Vouch & { file: string }> {
  if (oneLine(why) === "")
    throw new UsageError("Give a reason: it is what others will read in place of a review.");

  const { root } = project;
  const files = await fingerprints(root, paths);
  for (const [path, id] of Object.entries(files)) await refuseUnfit(root, path, id);

  const by = await gitAnswer(root, ["config", "user.name"]);
  if (!by) throw new UsageError('A vouch names its author. Run: git config user.name "Your Name"');

  const { redact } = await redactorFor(project, [why]);
  const vouch: Vouch = { by, date: today(), reason: oneLine(redact(why)), files };
  const text = `${JSON.stringify(vouch, null, 2)}\n`;

  const file = `${VOUCHES}/${vouch.date}-${sha256(text).slice(0, 8)}.json`;
  writeAtomic(join(root, file), text);
  return { ...vouch, file };
}

/** The vouches that a range adds. One in the base was for another change. */
export async function readVouches(
  range: Range,
): Promise<{ vouches: Vouch[]; violations: Violation[] }> {
  const files = [...range.changed.keys()].filter(
    (path) => path.startsWith(`${VOUCHES}/`) && path.endsWith(".json"),
  );
  const texts = await readTexts(
    range,
    files.flatMap((file) => [`${range.head}:${file}`, `${range.fork}:${file}`]),
  );

  const vouches: Vouch[] = [];
  const violations: Violation[] = [];
  for (const [i, file] of files.entries()) {
    const [text, earlier] = texts.slice(2 * i);
    if (text === undefined || earlier !== undefined) continue;

    const vouch = parseVouch(text);
    const problem = "this vouch is not JSON with an author, a date, a reason and files";
    if (vouch) vouches.push(vouch);
    else violations.push({ rule: "record", file, problem, remedy: "Delete it, and vouch again." });
  }
  return { vouches, violations };
}

function parseVouch(text: string): Vouch | undefined {
  try {
    return v.parse(schema, JSON.parse(text));
  } catch {
    return undefined;
  }
}

async function refuseUnfit(root: string, path: string, id: string): Promise<void> {
  if (id !== ABSENT && !parseContentId(id))
    throw new UsageError(
      `${path} is a folder, or git has no ID for its content. Name each file, after "git add".`,
    );

  const lastCommit = ["--literal-pathspecs", "rev-list", "-1", "HEAD", "--", path];
  if (id === ABSENT && !(await gitAnswer(root, lastCommit)))
    throw new UsageError(`${path} does not exist, and no commit has had it. Check its spelling.`);
}
