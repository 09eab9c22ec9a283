import { join } from "node:path";
import { conversation } from "../support/conversation.ts";
import { DIST, place, repository } from "../support/scratch.ts";
import { APPROVE, ruling, stateFile } from "../support/words.ts";

export const STATE = "docs/notes/project_state.md";
export const SOURCE = Array.from({ length: 12 }, (_, i) => `line ${i}\n`).join("");

/** A project on the branch `topic`, which has just left `main`. It has no git hook, like a careless teammate's clone. */
export function branched(settings = {}, files = {}) {
  const repo = repository({
    [STATE]: stateFile(),
    "four-powers.json": JSON.stringify(settings),
    "src/a.c": SOURCE,
    "golden.txt": SOURCE,
    ...files,
  });
  repo.git("checkout", "-qb", "topic");
  return repo;
}

export function commitFiles(repo, files) {
  for (const [file, content] of Object.entries(files)) repo.write(file, content);
  repo.commit();
}

export function onMain(repo, files) {
  repo.git("checkout", "-q", "main");
  commitFiles(repo, files);
  repo.git("checkout", "-q", "topic");
}

export async function acceptWork(repo, task, files, { reply = APPROVE, senior = false } = {}) {
  const talk = conversation(repo);
  await talk.work(task, files);
  await talk.review(task, reply);
  if (senior) await talk.senior(task, ruling("UPHOLD REVIEWER"));

  const { exitCode, stderr } = await repo.kit("accept", task);
  if (exitCode !== 0) throw new Error(stderr);
  repo.commit();
}

/** What a CI job has: the commits that a branch can reach, and no archive. */
export function plainClone(repo, ...flags) {
  const clone = place(undefined, repo.env);
  clone.git("clone", "-q", ...flags, `file://${repo.dir}`, ".");
  return clone;
}

/** Each problem as "rule file". */
export async function problems(repo) {
  const { stdout, stderr, exitCode } = await plainClone(repo).kit("check", "--base", "origin/main", "--json");
  if (stderr) throw new Error(stderr);

  const found = JSON.parse(stdout).problems.map(({ rule, file }) => `${rule} ${file}`);
  if (exitCode !== Math.min(found.length, 1)) throw new Error(`check exited ${exitCode} with ${stdout}`);
  return found;
}

export function vouchAtTerminal(repo, words) {
  return repo.exec("script", ["-qec", `node ${join(DIST, "four-powers.cjs")} vouch ${words}`, "/dev/null"]);
}

export function squash(repo) {
  repo.git("reset", "-q", "--soft", repo.git("merge-base", "main", "HEAD"));
  repo.commit("Squashed");
}

export function mergeAndBranchAgain(repo) {
  repo.git("branch", "-f", "main", "HEAD");
}
