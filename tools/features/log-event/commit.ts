import { existsSync, rmSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { extendIndex, isShared, sharedIndexPath } from "../../core/archive/index-view.ts";
import { startPrivateIndex } from "../../core/archive/private-index.ts";
import { INCOMING, PRIVATE_INDEX, type Session } from "../../core/archive/session.ts";
import { lastNumber } from "../../core/archive/tail.ts";
import { UsageError } from "../../platform/errors.ts";
import { isInside, readText, realPath, relativePath, writeAtomic } from "../../platform/files.ts";
import { describeFindings } from "../../platform/findings.ts";
import { git, gitList } from "../../platform/git.ts";
import { withLock } from "../../platform/lock.ts";
import { findRepository } from "../../platform/project.ts";
import { liveStatusPath } from "./live-status.ts";

const LITERAL = { env: { GIT_LITERAL_PATHSPECS: "1" } };

/** Checks a commit before anything is written, and returns the step that makes it. */
export async function planCommit(
  session: Session,
  message: string,
  extra: string[],
): Promise<() => Promise<string>> {
  if (!message.trim()) throw new UsageError("--commit needs a message.");

  const { root, gitDir } = findRepository(session.dir);
  for (const path of extra) await checkExtraPath(root, path);

  return () => {
    const files = [session.log, ...[liveStatusPath(session)].filter(existsSync), ...extra];
    const paths = files.map((file) => fromRoot(root, file));
    const commit = (): Promise<string> =>
      commitOnly(root, fromRoot(root, session.dir), paths, message);
    return withLock(join(gitDir, "four-powers-commit"), () => withFrozenIndex(session, commit));
  };
}

async function checkExtraPath(root: string, path: string): Promise<void> {
  const inRoot = fromRoot(root, path);
  if (!isInside(root, join(root, inRoot)))
    throw new UsageError(
      `--path ${path} is outside ${root}, the worktree that holds the log. Commit it there with git.`,
    );

  if (!existsSync(path) && (await listFiles(root, [], [inRoot])).length === 0)
    throw new UsageError(`--path ${path} does not exist.`);
}

/** Brings `index.md` up to date for the commit, and sends later rows elsewhere, so that they change no tracked file. */
async function withFrozenIndex(session: Session, commit: () => Promise<string>): Promise<string> {
  if (!existsSync(session.log)) return commit();

  const shared = sharedIndexPath(session);
  const before = isShared(session) ? readText(shared) : undefined;
  writeAtomic(shared, startPrivateIndex(session));

  try {
    return await commit();
  } catch (error) {
    if (before === undefined) rmSync(join(session.log, PRIVATE_INDEX));
    else writeAtomic(shared, before);
    extendIndex(session, lastNumber(session));
    throw error;
  }
}

/** The session's folder ignores itself, so its files are added by name. Elsewhere git's ignore rules hold. */
async function commitOnly(
  root: string,
  own: string,
  paths: string[],
  message: string,
): Promise<string> {
  const isOwn = (path: string): boolean => path.startsWith(`${own}/`);
  const ownFresh = (await listFiles(root, ["-o"], paths.filter(isOwn))).filter(
    (path) => !staysPrivate(path),
  );
  const otherFresh = (await listFiles(root, ["-o", "--exclude-standard"], paths)).filter(
    (path) => !isOwn(path),
  );
  const fresh = [...ownFresh, ...otherFresh];

  const status = await gitList(
    root,
    ["status", "--porcelain", "-z", "-uno", "--no-renames", "--", ...paths],
    LITERAL,
  );
  const edited = status.map((line) => line.slice(3));
  if (fresh.length + edited.length === 0) return "nothing has changed";

  await refuseSecrets(root, [...fresh, ...edited].filter(isOwn));

  const input = fresh.map((path) => `${path}\0`).join("");
  const pathspecs = paths.map((path) => `:(literal)${path}`);
  await git(root, ["update-index", "--add", "-z", "--stdin"], { input });
  try {
    await git(root, ["commit", "--quiet", "--only", "--message", message, "--", ...pathspecs]);
  } catch (error) {
    await git(root, ["update-index", "--force-remove", "-z", "--stdin"], { input });
    throw error;
  }

  return git(root, ["rev-parse", "--short", "HEAD"]);
}

function staysPrivate(path: string): boolean {
  return path.includes(`/${INCOMING}`) || [".gitignore", PRIVATE_INDEX].includes(basename(path));
}

async function refuseSecrets(root: string, paths: string[]): Promise<void> {
  const { secretsInFiles } = await import("../../core/archive/secrets.ts");
  const findings = await secretsInFiles(
    paths.map((file) => ({ file, content: readText(join(root, file)) ?? "" })),
  );
  if (findings.length > 0) throw new Error(`\n${describeFindings(findings)}`);
}

async function listFiles(root: string, flags: string[], paths: string[]): Promise<string[]> {
  return paths.length > 0
    ? gitList(root, ["ls-files", "-z", ...flags, "--", ...paths], LITERAL)
    : [];
}

/** Links are followed up to the file's folder. The file itself may be a link, which git commits as one. */
function fromRoot(root: string, path: string): string {
  const absolute = resolve(path);
  return relativePath(root, join(realPath(dirname(absolute)), basename(absolute)));
}
