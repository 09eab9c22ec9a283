import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { INCOMING, type Session } from "../../core/archive/session.ts";
import { UsageError } from "../../platform/errors.ts";
import { isInside, readText, realPath, relativePath } from "../../platform/files.ts";
import { describeFindings, type Finding } from "../../platform/findings.ts";
import { git, gitList } from "../../platform/git.ts";
import { withLock } from "../../platform/lock.ts";
import { findRepository } from "../../platform/project.ts";
import { liveStatusPath } from "./live-status.ts";

const LITERAL = { env: { GIT_LITERAL_PATHSPECS: "1" } };

/** Checks a commit before anything is written, and returns the step that makes it. */
export async function planCommit(session: Session, message: string, extra: string[]): Promise<() => Promise<string>> {
  if (!message.trim()) throw new UsageError("--commit needs a message.");
  const { root, gitDir } = findRepository(session.dir);
  const inRoot = (path: string): string =>
    relativePath(root, join(realPath(dirname(resolve(path))), basename(resolve(path))));
  for (const path of extra) {
    if (!isInside(root, join(root, inRoot(path))))
      throw new UsageError(
        `--path ${path} is outside ${root}, the worktree that holds the log. Commit it there with git.`,
      );
    if (!existsSync(path) && (await gitList(root, ["ls-files", "-z", "--", inRoot(path)], LITERAL)).length === 0)
      throw new UsageError(`--path ${path} does not exist.`);
  }
  return () => {
    const paths = [session.log, ...[liveStatusPath(session)].filter(existsSync), ...extra].map(inRoot);
    return withLock(join(gitDir, "four-powers-commit"), () => commitOnly(root, inRoot(session.dir), paths, message));
  };
}

/** The session's folder ignores itself, so its files are added by name. Elsewhere git's ignore rules hold. */
async function commitOnly(root: string, own: string, paths: string[], message: string): Promise<string> {
  const isOwn = (path: string): boolean => path.startsWith(`${own}/`);
  const list = async (flags: string[], specs: string[]): Promise<string[]> =>
    specs.length > 0 ? gitList(root, ["ls-files", "-z", ...flags, "--", ...specs], LITERAL) : [];
  const fresh = [
    ...(await list(["-o"], paths.filter(isOwn))).filter(
      (path) => !path.includes(`/${INCOMING}`) && !path.endsWith("/.gitignore"),
    ),
    ...(await list(["-o", "--exclude-standard"], paths)).filter((path) => !isOwn(path)),
  ];
  const edited = await gitList(root, ["status", "--porcelain", "-z", "-uno", "--no-renames", "--", ...paths], LITERAL);
  if (fresh.length + edited.length === 0) return "nothing has changed";
  await refuseSecrets(root, [...fresh, ...edited.map((record) => record.slice(3))].filter(isOwn));
  const index = (flag: string): Promise<string> =>
    git(root, ["update-index", flag, "-z", "--stdin"], { input: fresh.map((path) => `${path}\0`).join("") });
  await index("--add");
  try {
    await git(root, [
      "commit",
      "--quiet",
      "--only",
      "--message",
      message,
      "--",
      ...paths.map((path) => `:(literal)${path}`),
    ]);
  } catch (error) {
    await index("--force-remove");
    throw error;
  }
  return git(root, ["rev-parse", "--short", "HEAD"]);
}

async function refuseSecrets(root: string, paths: string[]): Promise<void> {
  const { secretFindings } = await import("../../core/archive/secrets.ts");
  const findings: Finding[] = [];
  for (const path of paths) findings.push(...(await secretFindings(path, readText(join(root, path)) ?? "")));
  if (findings.length > 0) throw new Error(`\n${describeFindings(findings)}`);
}
