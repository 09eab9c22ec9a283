import { conversation } from "../support/conversation.ts";
import { place, repository } from "../support/scratch.ts";
import { BLOCK, stateFile } from "../support/words.ts";

export const RECORD = "docs/notes/tasks/T1.md";
export const STATE = "docs/notes/project_state.md";
export const LOG = "docs/notes/project_log.md";
export const CLAIM = "The lookup is about 5x faster in production, and that is not a floor.";
export const approval = (claim = CLAIM, answers = "") =>
  `I ran it again.\n${answers}Established: ${claim}\nVerdict: APPROVE`;
export const ANSWERED = approval(CLAIM, "B1: resolved. Both sides are warm in the new log.\n");

/** A repository with its own conversation. */
export function member(repo) {
  return { ...repo, talk: conversation(repo) };
}

export const project = (files = {}) => member(repository({ "a.c": "0\n", [STATE]: stateFile(), ...files }));

/** A bare remote that holds a first commit. Each call of the result makes a clone of it. */
export function remote(files = {}) {
  const bare = place();
  bare.git("clone", "-q", "--bare", project(files).dir, ".");

  return (...options) => {
    const clone = place();
    clone.git("clone", "-q", "-c", "pull.rebase=false", ...options, bare.dir, ".");
    return member(clone);
  };
}

export function push(repo) {
  repo.commit();
  repo.git("push", "-q", "origin", "HEAD");
}

export async function block(repo, id = "T1", files = { "a.c": "1\n" }) {
  await repo.talk.work(id, files);
  await repo.talk.review(id, BLOCK);
}

export async function accept(repo, id = "T1", files = { "a.c": "2\n" }, review = approval()) {
  await repo.talk.work(id, files);
  await repo.talk.review(id, review);

  const result = await repo.kit("accept", id);
  if (result.exitCode !== 0) throw new Error(result.stderr);
  return result;
}

/** Answers B1, and accepts. */
export const finish = (repo, files = { "a.c": "2\n" }) => accept(repo, "T1", files, ANSWERED);

export const checkStatus = async (repo) => (await repo.kit("status", "--check")).exitCode;
