import { chmodSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { stateOf, statusOf } from "../support/conversation.ts";
import { repository } from "../support/scratch.ts";
import { report, ruling } from "../support/words.ts";
import { approvalOf, BARE_APPROVAL, scene } from "./support.ts";

test("an approval covers the uncommitted work of a dropped task that it continues", async () => {
  const { repo, talk, refuses } = scene();
  await talk.work("T0", { "a.py": "1", "new.py": "1" });
  await repo.kit("drop", "T0", "--reason", "Renamed");
  await talk.work("T1");
  const { prompt } = await talk.review("T1", BARE_APPROVAL);
  expect(prompt).toContain("Uncommitted when the task began: a.py, new.py");
  expect(prompt).toContain("Established: <what is shown, with its limits>");
  for (const file of ["a.py", "new.py"]) repo.write(file, "2");
  await refuses("stale: a.py, new.py changed");
});

test("it covers the orchestrator's edit that the executor only measured, even once that is committed", async () => {
  const { repo, talk, refuses } = scene();
  repo.write("a.py", "1");
  await talk.work("T1");
  repo.commit();
  await talk.review("T1", BARE_APPROVAL);
  repo.write("a.py", "2");
  await refuses("stale: a.py changed");
});

test("a review of main..topic covers those commits", async () => {
  const { repo, talk, refuses } = scene();
  repo.git("checkout", "-qb", "topic");
  repo.write("a.py", "1");
  repo.commit();
  await talk.ask("reviewer", "Task: T1\nReview main..topic.", BARE_APPROVAL);
  repo.write("a.py", "2");
  await refuses("stale: a.py changed");
});

test("an approval of no file goes back, and counts only if it says Files: none", async () => {
  const { talk, accepts, refuses } = scene();
  const reviewer = await talk.start("reviewer", "Task: T1\nReview the committed work.");
  expect((await reviewer.reply(BARE_APPROVAL)).refused).toMatch(/covers no file.*"Files: none"/);
  for (const _ of [1, 2]) await reviewer.reply(BARE_APPROVAL);
  await refuses("does not count: It covers no file");
  await talk.review("T1", approvalOf("none"));
  await accepts();
});

test.each([
  ["bullets", "\n- src/b.py\n- other.py"],
  ["a glob", "*.py"],
  ["braces", "src/{b,c}.py"],
  ["a link", "[b.py](src/b.py)"],
  ["an anchor", "src/b.py#L1"],
  ["a bare name", "b.py"],
  ["a folder", "./src/"],
  ["a symbolic link", "alias.py"],
  ["an absolute path", "<root>/src/b.py"],
])("a Files: line with %s binds the file", async (_, files) => {
  const { repo, talk, refuses } = scene({ "src/b.py": "0" });
  symlinkSync("src/b.py", repo.path("alias.py"));
  repo.commit();
  await talk.review("T1", approvalOf(files.replace("<root>", repo.dir)));
  repo.write("src/b.py", "1");
  await refuses("stale: src/b.py changed");
});

test("a Files: entry that binds nothing goes back, unless the review blocks", async () => {
  const { repo, talk } = scene({ ".gitignore": "build/\n", "docs/notes/project_state.md": "" });
  repo.write("build/x.o", "0");
  await talk.work("T1", { "a.py": "1" });
  for (const entry of ["src/missing.py", "build/", "*.rs", "../outside.py", "docs/notes/project_state.md"]) {
    const reviewer = await talk.start("reviewer", "Task: T1");
    expect((await reviewer.reply(approvalOf(`a.py, ${entry}`))).refused).toContain(`"${entry}" binds nothing`);
  }
  await talk.review("T1", "B1: Wrong.\nFiles: src/missing.py\nVerdict: REQUEST CHANGES");
});

test.each(["named", "run"])("a script in the workspace is covered if it is %s", async (how) => {
  const { repo, talk, refuses } = scene();
  await talk.work("T1", { "a.py": "1" });
  const script = `workspace/${repo.entries()[0].session}/bench.sh`;
  repo.write(script, "echo 1\n");
  if (how === "run") await repo.kit("run", "--task", "T1", "--wait", "--", "sh", script);
  await talk.review("T1", how === "run" ? BARE_APPROVAL : approvalOf(script));
  repo.write(script, "echo 2\n");
  await refuses(`stale: ${script} changed`);
});

test("the senior reviewer's approval covers what the reviewer named, and keeps the reviewer's claim", async () => {
  const { repo, talk, refuses } = scene({ "four-powers.json": '{"protected": ["a.py"]}' });
  await talk.work("T1", { "a.py": "1" });
  await talk.review("T1", "Established: About 5x, on one machine.\nFiles: other.py\nVerdict: APPROVE");
  const { prompt } = await talk.ask("senior-reviewer", "Task: T1", ruling("UPHOLD REVIEWER"));
  expect(prompt).toContain("asked only to clear the protected files");
  repo.write("other.py", "1");
  await refuses("stale: other.py changed");
  repo.write("other.py", "0\n");
  expect((await repo.kit("accept", "T1")).stdout).toContain("About 5x, on one machine.");
});

test.each([
  ["submodule.lib.ignore", "dirty"],
  ["diff.ignoreSubmodules", "all"],
])("%s=%s hides no edit in a submodule", async (key, value) => {
  const { repo, talk, refuses } = scene();
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", repository({ "x.c": "0" }).dir, "lib");
  repo.commit();
  repo.git("config", key, value);
  await talk.work("T1", { "lib/x.c": "1" });
  await talk.review("T1", BARE_APPROVAL);
  repo.write("lib/x.c", "2");
  await refuses("stale: lib changed");
});

test("a new file in a submodule counts", async () => {
  const { repo, talk, refuses } = scene();
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", repository().dir, "lib");
  repo.commit();
  await talk.work("T1", { "lib/new.c": "1" });
  await talk.review("T1", BARE_APPROVAL);
  repo.write("lib/new.c", "2");
  await refuses("stale: lib changed");
});

test("a project's own folder named workspace is work", async () => {
  const { repo, talk, refuses } = scene({ "workspace/app/main.py": "0" });
  await talk.work("T1", { "workspace/app/main.py": "1" });
  await talk.review("T1", BARE_APPROVAL);
  repo.write("workspace/app/main.py", "2");
  await refuses("stale: workspace/app/main.py changed");
});

test.runIf(process.platform === "linux")(
  "odd names are covered and restored: Latin-1, quotes, a line break",
  async () => {
    const { repo, talk, accepts } = scene();
    const names = ["caf\xe9.py", '"a\\b".py', "two\nlines.py"].map((name) => Buffer.from(repo.path(name), "latin1"));
    const put = (text) => names.forEach((name, i) => void writeFileSync(name, text + i));
    await talk.ask("executor", "Task: T1", report(), () => put("1"));
    await talk.review("T1", BARE_APPROVAL);
    put("2");
    expect((await statusOf(repo, "T1")).changed).toHaveLength(3);
    await repo.kit("restore", "T1", "--review", "1");
    await accepts();
  },
);

test.each([
  ["--assume-unchanged", (repo) => repo.git("update-index", "--assume-unchanged", "tolerance.txt")],
  ["--skip-worktree", (repo) => repo.git("update-index", "--skip-worktree", "tolerance.txt")],
  ["core.trustctime", (repo) => repo.git("config", "core.trustctime", "false")],
])("%s hides no change of a protected file", async (_, hide) => {
  const { repo, talk } = scene({ "four-powers.json": '{"protected": ["tolerance.txt"]}', "tolerance.txt": "1e-9" });
  const backdate = () => utimesSync(repo.path("tolerance.txt"), 1e9, 1e9);
  backdate();
  repo.git("update-index", "--refresh");
  hide(repo);
  await talk.ask("executor", "Task: T1", report(), () => {
    // Git compares times of change in whole seconds.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000 - (Date.now() % 1000) + 20);
    repo.write("tolerance.txt", "1e-3");
    backdate();
  });
  await talk.review("T1", BARE_APPROVAL);
  expect(await stateOf(repo, "T1")).toBe("escalated");
});

test.each(["true", "false"])("the executable bit is content, with core.fileMode=%s", async (value) => {
  const { repo, talk, refuses } = scene();
  repo.git("config", "core.fileMode", value);
  await talk.work("T1", { "a.py": "1" });
  await talk.review("T1", BARE_APPROVAL);
  chmodSync(repo.path("a.py"), 0o755);
  await refuses("stale: a.py changed");
});

test("a covered file's ID is the mode and object that git commits, under filters too", async () => {
  const { repo, talk } = scene({ "old.txt": "a\r\n", "gone.py": "0" });
  repo.git("config", "core.autocrlf", "true");
  await talk.ask("executor", "Task: T1", report(), () => {
    for (const file of ["old.txt", "new.txt", "run.sh"]) repo.write(file, "a\r\nb\r\n");
    chmodSync(repo.path("run.sh"), 0o755);
    symlinkSync("a.py", repo.path("link"));
    rmSync(repo.path("gone.py"));
  });
  await talk.review("T1", BARE_APPROVAL);
  repo.commit();
  const inTree = (file) => [file, repo.git("ls-tree", "HEAD", file).replace(/ blob (\w+).*/, ":$1")];
  expect(repo.entries().at(-1).scope.files).toEqual({
    ...Object.fromEntries(["old.txt", "new.txt", "run.sh", "link"].map(inTree)),
    "gone.py": "absent",
  });
});

test("a sandbox's placeholders are not work", async () => {
  const { repo, talk } = scene();
  await talk.ask("executor", "Task: T1", report(), () => writeFileSync(repo.path(".bashrc"), "", { mode: 0o444 }));
  expect((await talk.start("reviewer", "Task: T1")).prompt).not.toContain(".bashrc");
});

test("untouched outputs cost nothing in the archive, and a new source or an edit among them counts", async () => {
  const { repo, talk } = scene();
  for (let i = 0; i < 1500; i++) repo.write(i % 2 ? `out/${i}.csv` : `run${i}/loss.dat`, `${i}`);
  await new Promise((resolve) => setTimeout(resolve, 50));
  await talk.work("T1", { "out/plot.py": "1", "out/1.csv": "edited" });
  const { prompt } = await talk.review("T1", BARE_APPROVAL);
  expect(prompt).toContain("out/**.csv (750 files), run#/**.dat (750 files)");
  expect(JSON.stringify(repo.entries()).length).toBeLessThan(10_000);
  for (const file of ["out/plot.py", "out/1.csv", "out/3.csv"]) repo.write(file, "2");
  expect((await statusOf(repo, "T1")).changed).toEqual(["out/1.csv", "out/plot.py"]);
});
