import { readdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { conversation, stateOf, statusOf } from "../support/conversation.ts";
import { place, repository } from "../support/scratch.ts";
import { APPROVE, BLOCK, report, ruling } from "../support/words.ts";

const PROTECTED = {
  "four-powers.json": '{"protected": ["tolerance.txt", "data/"]}',
  "tests/tolerance.txt": "1e-9",
  ".gitignore": "data/\n",
};

function scene(files = {}) {
  const repo = repository(files && { "a.c": "0", "other.c": "0", ...files });
  return { repo, talk: conversation(repo) };
}

test("an approval covers the task's files as they were: commits and rebases keep it, an edit does not", async () => {
  const { repo, talk } = scene();
  repo.git("branch", "upstream");
  await talk.work("T1", { "a.c": "1", "né w/b c.c": "1", "docs/notes/project_state.md": "1" });
  await talk.review("T1", APPROVE);
  for (const file of ["later.txt", "other.c", "docs/notes/project_state.md"]) repo.write(file, "2");
  repo.commit();
  repo.git("checkout", "-q", "upstream");
  repo.write("theirs.c", "1");
  repo.commit();
  repo.git("rebase", "-q", "upstream", "main");
  expect(await stateOf(repo, "T1")).toBe("approved");
  repo.write("a.c", "2");
  rmSync(repo.path("né w/b c.c"));
  expect((await repo.kit("accept", "T1")).stderr).toMatch(/^T1 is stale: a.c, né w\/b c.c changed/);
  expect((await repo.kit("status", "--check")).exitCode).toBe(1);
  repo.git("checkout", ".");
  expect((await repo.kit("accept", "T1")).exitCode).toBe(0);
});

test("committed work counts, and so do the files that the reviewer lists", async () => {
  const { repo, talk } = scene({ "lib/x.c": "0" });
  await talk.work("T1", { "a.c": "1" });
  repo.commit();
  await talk.review("T1", `Files: \`other.c:3\`, lib/\n${APPROVE}`);
  for (const file of ["a.c", "other.c", "lib/x.c"]) repo.write(file, "2");
  expect((await statusOf(repo, "T1")).changed).toEqual(["a.c", "other.c", "lib/x.c"]);
});

test("an edit of a large file is seen, even if its size and time stay the same", async () => {
  const { repo, talk } = scene();
  const put = (byte) => {
    repo.write("out.bin", Buffer.alloc(2 ** 20, byte));
    utimesSync(repo.path("out.bin"), 1, 1);
  };
  await talk.ask("executor", "Task: T1", report(), () => put(1));
  await sleep(2100);
  await talk.review("T1", APPROVE);
  expect(readdirSync(repo.path(".git/four-powers/digests"))).toHaveLength(1);
  put(2);
  expect(await stateOf(repo, "T1")).toBe("stale");
  put(1);
  expect(await stateOf(repo, "T1")).toBe("approved");
});

test("the gates work in a repository with no commit", async () => {
  const { repo, talk } = scene(null);
  await talk.work("T1", { "a.c": "1" });
  await talk.review("T1", APPROVE);
  repo.write("a.c", "2");
  expect(await stateOf(repo, "T1")).toBe("stale");
});

test("work approved in a worktree can be accepted after that worktree is merged and removed", async () => {
  const { repo } = scene();
  const side = place(undefined, repo.env);
  repo.git("worktree", "add", "-q", "-b", "side", side.dir);
  const talk = conversation(side);
  await talk.work("T1", { "a.c": "1" });
  await talk.review("T1", APPROVE);
  side.commit();
  expect(await stateOf(repo, "T1")).toBe("approved");
  repo.git("worktree", "remove", side.dir);
  expect(await stateOf(repo, "T1")).toBe("stale");
  repo.git("merge", "-q", "side");
  expect((await repo.kit("accept", "T1")).exitCode).toBe(0);
});

test.each(["tests/tolerance.txt", "data/input.bin", "four-powers.json", ".claude/agents/reviewer.md"])(
  "a task that changes %s needs the senior reviewer",
  async (file) => {
    const { repo, talk } = scene(PROTECTED);
    repo.write("data/input.bin", "large");
    await talk.work("T1", { [file]: "{}" });
    await talk.review("T1", APPROVE);
    expect((await repo.kit("accept", "T1")).stderr).toContain(`T1 is escalated (a protected file changed: ${file})`);
    await talk.ask("senior-reviewer", "Task: T1", ruling("UPHOLD REVIEWER"));
    expect((await repo.kit("accept", "T1")).exitCode).toBe(0);
  },
);

test("work in a worktree that the brief names is bound there, and in the main one once it is merged", async () => {
  const { repo, talk } = scene();
  const side = place(undefined, repo.env);
  repo.git("worktree", "add", "-q", "-b", "side", side.dir);
  await talk.ask("executor", `Task: T1\nWork in ${side.dir}.`, report(), () => side.write("a.c", "1"));
  await talk.review("T1", APPROVE);
  expect(await stateOf(repo, "T1")).toBe("approved");
  side.write("a.c", "2");
  expect(await stateOf(repo, "T1")).toBe("stale");
  side.write("a.c", "1");
  side.commit();
  repo.git("merge", "-q", "side");
  expect(await stateOf(repo, "T1")).toBe("approved");
  repo.write("a.c", "2");
  expect(await stateOf(repo, "T1")).toBe("stale");
});

test.each([
  ["an uncommitted edit before the task", ({ repo }) => repo.write("tests/tolerance.txt", "1e-3")],
  [
    "a task that is left escalated",
    async ({ repo, talk }) => {
      await talk.work("T1", { "tests/tolerance.txt": "1e-3" });
      await talk.review("T1", APPROVE);
      repo.commit();
    },
  ],
])("a tolerance that was loosened by %s needs the senior reviewer too", async (_, loosen) => {
  const { repo, talk } = scene(PROTECTED);
  await loosen({ repo, talk });
  await talk.work("T2", { "a.c": "1" });
  await talk.review("T2", APPROVE);
  expect((await statusOf(repo, "T2")).triggers).toEqual(["a protected file changed: tests/tolerance.txt"]);
});

test("a blocking review that spoils the work says so, and restore still finds it after another review", async () => {
  const { repo, talk } = scene();
  await talk.work("T1", { "a.c": "1" });
  const reviewer = await talk.ask("reviewer", "Task: T1", BLOCK, () => repo.git("checkout", "."));
  expect((await reviewer.delivered()).context).toMatch(/a.c changed during the review.*restore T1/);
  await talk.review("T1", BLOCK);
  await repo.kit("restore", "T1");
  expect(repo.read("a.c")).toBe("1");
});

test("a review during which a tolerance changed approves nothing, though that is not the task's file", async () => {
  const { repo, talk } = scene(PROTECTED);
  await talk.ask("reviewer", "Task: T1", APPROVE, () => repo.write("tests/tolerance.txt", "1e-3"));
  expect(await statusOf(repo, "T1")).toMatchObject({
    state: "open",
    note: expect.stringContaining("tolerance.txt changed"),
  });
});

test("dropping a task does not clear its protected change, and one ruling clears it for good", async () => {
  const { repo, talk } = scene(PROTECTED);
  await talk.work("T1", { "tests/tolerance.txt": "1e-3" });
  await repo.kit("drop", "T1", "--reason", "Renamed");
  repo.commit();
  await talk.work("T2", { "a.c": "1" });
  await talk.review("T2", APPROVE);
  expect(await stateOf(repo, "T2")).toBe("escalated");
  await talk.senior("T2", ruling("UPHOLD REVIEWER"));
  await repo.kit("accept", "T2");
  await talk.work("T3", { "a.c": "2" });
  await talk.review("T3", APPROVE);
  expect(await stateOf(repo, "T3")).toBe("approved");
});

test("a review that destroys the work approves nothing, and the work comes back, though not the notes", async () => {
  const { repo, talk } = scene({ "gone.c": "0", "docs/notes/project_state.md": "0" });
  await talk.work("T1", {
    "a.c": "1",
    "new.c": "1",
    "docs/notes/project_state.md": "1",
    "output.bin": Buffer.alloc(5 * 2 ** 20),
  });
  rmSync(repo.path("gone.c"));
  await talk.ask("reviewer", "Task: T1", APPROVE, () => {
    repo.git("checkout", "--", ".");
    repo.git("clean", "-fd", "-e", "output.bin");
    repo.write("a.c", "the reviewer's");
  });
  expect(await statusOf(repo, "T1")).toMatchObject({
    state: "open",
    note: expect.stringContaining("a.c, gone.c, new.c changed during the review"),
  });
  const { stdout } = await repo.kit("restore", "T1");
  expect(["a.c", "new.c", "docs/notes/project_state.md"].map(repo.read)).toEqual(["1", "1", "0"]);
  expect(repo.exists("gone.c")).toBe(false);
  expect(place(/is in (.*)\.$/.exec(stdout)[1]).read("a.c")).toBe("the reviewer's");
  const inGit = readdirSync(repo.path(".git"), { recursive: true }).map(
    (file) => statSync(repo.path(".git", file)).size,
  );
  expect(Math.max(...inGit)).toBeLessThan(2 ** 20);
  expect(repo.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
});

test("a scratch copy has the history and the uncommitted work, and nothing done there reaches the original", async () => {
  const { repo } = scene();
  repo.write("a.c", "1");
  repo.write("new.c", "1");
  const copy = place((await repo.kit("scratch")).stdout, repo.env);
  expect(copy.git("status", "--porcelain")).toBe(repo.git("status", "--porcelain"));
  copy.git("stash", "-u");
  expect([copy.read("a.c"), repo.read("a.c"), repo.git("stash", "list"), copy.git("remote")]).toEqual([
    "0",
    "1",
    "",
    "",
  ]);
});

test("reviewers may not run destroying git commands on the work, and may in a copy", async () => {
  const { repo, talk } = scene({ "src/b.c": "0" });
  const copy = (await repo.kit("scratch")).stdout;
  const reviewer = await talk.start("reviewer", "Task: T1");
  const denied = [
    "git checkout -- .",
    "make && git stash",
    "git -C src -c a=b reset --hard",
    `sh -c 'cd src; git clean -fd'`,
    `(cd ${copy} && make); X=1 /usr/bin/git restore a.c`,
    `cd ${copy}; git -C ${repo.dir} stash -u`,
    'cd "$SOMEWHERE" && git switch -f main',
    "echo $(git rm -rf .)",
  ];
  const allowed = [
    "git stash list; git diff; git clean -nd",
    'grep -r "git reset" .',
    "git log --grep checkout",
    `cd ${copy} && git stash && make`,
    `git -C '${copy}' checkout HEAD~1`,
    'cd "$(node tools/session/four-powers.cjs scratch)" && git stash',
  ];
  const refused = async (command) => ((await reviewer.shell(command)).refused ? [command] : []);
  expect((await Promise.all([...denied, ...allowed].map(refused))).flat()).toEqual(denied);
  expect((await (await talk.start("executor", "Task: T2")).shell("git stash")).refused).toBeUndefined();
});
