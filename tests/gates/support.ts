import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { gated, until } from "../jobs/support.ts";
import { conversation } from "../support/conversation.ts";
import { folder, place, repository } from "../support/scratch.ts";

/** An approval with no `Files:` line. */
export const BARE_APPROVAL = "The claim holds.\nVerdict: APPROVE";
export const approvalOf = (files) => `The claim holds.\nFiles: ${files}\nVerdict: APPROVE`;

export function scene(files = {}) {
  const repo = repository({ "a.py": "0\n", "other.py": "0\n", ...files });
  return {
    repo,
    talk: conversation(repo),
    append: (file, text) => appendFileSync(repo.path(file), text),
    async accepts(id = "T1") {
      const { exitCode, stderr } = await repo.kit("accept", id);
      expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: "" });
    },
    async refuses(why, id = "T1") {
      const { exitCode, stderr } = await repo.kit("accept", id);
      expect({ exitCode, stderr }).toEqual({ exitCode: 1, stderr: expect.stringMatching(why) });
      return stderr;
    },
  };
}

export function addWorktree(repo, branch = "side") {
  const side = place(undefined, repo.env);
  repo.git("worktree", "add", "-q", "-b", branch, side.dir);
  return side;
}

/** A clone in which somebody else commits. `push` makes the commit, and has the repository fetch it as `mate/main`. */
export function teammate(repo) {
  const clone = place(undefined, repo.env);
  clone.git("clone", "-q", repo.dir, ".");
  repo.git("remote", "add", "mate", clone.dir);
  return {
    push(files) {
      for (const [file, content] of Object.entries(files)) clone.write(file, content);
      clone.commit("A teammate's work");
      repo.git("fetch", "-q", "mate");
    },
  };
}

/** A run that lives until `end` gives it an exit status. */
export async function startJob(repo, ...options) {
  const gate = place(folder(), repo.env);
  const command = gated(gate.path("go"), `exit $(cat ${gate.path("status")})`);
  const { stdout, stderr } = await repo.kit("run", "--json", ...options, "--", ...command);
  if (!stdout) throw new Error(stderr);

  const started = JSON.parse(stdout);
  const end = async (status = 0) => {
    gate.write("status", `${status}`);
    gate.write("go", "");
    await until(() => existsSync(join(started.folder, "end.json")));
  };
  onTestFinished(() => end());
  return { ...started, end };
}
