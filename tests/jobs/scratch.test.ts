import {
  existsSync,
  lutimesSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { frozenCopy, removeCopy } from "../../tools/features/jobs/copy.ts";
import { findProject } from "../../tools/platform/project.ts";
import { stateOf } from "../support/conversation.ts";
import { DIST, folder, place, repository } from "../support/scratch.ts";
import { APPROVE, BLOCK, RESOLVED } from "../support/words.ts";
import { gated, lab, scene, until } from "./support.ts";

const HARNESS = "workspace/today/bench.sh";
const copyOf = async (here) => place((await here.kit("scratch")).stdout, here.env);
const FILES = { "a.c": "0\n", ".gitignore": "workspace/\ndata/\n" };

test("a copy holds the harness, and neither the archive, runs nor large outputs", async () => {
  const here = scene(FILES);
  await here.talk.work("T1", { [HARNESS]: "cat workspace/today/sizes.txt\n", "workspace/today/sizes.txt": "2000\n" });
  here.write("workspace/today/trace.bin", Buffer.alloc(2 ** 21));
  await here.finished("--", "true");

  const copy = await copyOf(here);
  expect(readdirSync(copy.path("workspace"), { recursive: true }).sort()).toEqual([
    "today",
    "today/bench.sh",
    "today/sizes.txt",
  ]);
});

test("a reviewer's run lands in the project under the task in review, and outlives the copy", async () => {
  const here = scene(FILES);
  await here.talk.work("T1", { "a.c": "1\n" });
  const reviewer = await here.talk.start("reviewer", "Task: T1");
  const copy = await copyOf(here);
  copy.write("probe.sh", "echo 5x in production; exit 1\n");
  copy.write("a.c", "2\n");
  copy.commit("Try");
  const { id, folder: dir } = JSON.parse((await copy.kit("run", "--wait", "--json", "--", "sh", "probe.sh")).stdout);
  expect((await copy.run("wait-run", ["--run", id])).exitCode).toBe(0);
  await removeCopy(copy.dir);

  expect(here.ends()).toMatchObject([{ task: "T1", data: { reviewer: true, tail: ["5x in production"] } }]);
  expect(readFileSync(join(dir, "changes.patch"), "utf8")).toMatch(/-0\n\+2\n[\s\S]*\+echo 5x/);
  await reviewer.reply(APPROVE);
  here.write("probe.sh", "another script of that name\n");
  expect(await stateOf(here, "T1")).toBe("approved");
  expect(await here.handed()).toMatch(new RegExp(`Reviewers made 1 run .*\n.*\n- ${id} ended with exit status 1`));
});

test("a run in a copy answers a blocker only if the executor made it", async () => {
  const here = scene(FILES);
  await here.talk.work("T1", { "a.c": "1\n" });
  await here.talk.review("T1", BLOCK);
  const copy = await copyOf(here);
  await copy.kit("run", "--task", "T1", "--wait", "--", "true");
  await here.talk.review("T1", RESOLVED);
  expect(await stateOf(here, "T1")).toBe("blocked");

  await here.talk.start("executor", "Task: T1");
  await copy.kit("run", "--task", "T1", "--wait", "--", "true");
  expect(here.ends().map(({ data }) => data.reviewer)).toEqual([true, undefined]);
});

test("copies that were not used for a day are removed, and never what a link leads to", async () => {
  const here = lab(FILES);
  here.write("data/input", "precious");
  const [old, edited, busy, recent] = await Promise.all([0, 1, 2, 3].map(() => copyOf(here)));
  const { stdout } = await busy.kit("run", "--json", "--", ...gated("go"));
  symlinkSync(here.path("data"), old.path("data"));

  const then = new Date(Date.now() - 25 * 3600_000);
  lutimesSync(old.path("data"), then, then);
  for (const { dir } of [old, edited, busy]) utimesSync(dir, then, then);
  edited.write("a.c", "still in use");
  await here.kit("scratch");

  expect([old, edited, busy, recent].map(({ dir }) => existsSync(dir))).toEqual([false, true, true, true]);
  expect(here.read("data/input")).toBe("precious");
  busy.write("go", "");
  await until(() => existsSync(join(JSON.parse(stdout).folder, "end.json")));
});

test("a sandbox's unreadable placeholders stop neither a copy nor a patch", async () => {
  const here = lab(FILES);
  here.write("a.c", "1\n");
  here.write(".bashrc", "");
  await here.exec("chmod", ["000", ".bashrc"]);
  // Root can read any file unless it gives up that right.
  const node = process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "node"] : ["node"];
  const kit = (...args) => here.exec(node[0], [...node.slice(1), join(DIST, "four-powers.cjs"), ...args]);

  const copy = place((await kit("scratch")).stdout);
  expect([copy.read("a.c"), copy.exists(".bashrc")]).toEqual(["1\n", false]);

  const { stdout, stderr } = await kit("run", "--json", "--", "true");
  const dir = JSON.parse(stdout).folder;
  expect([stderr, readFileSync(join(dir, "changes.patch"), "utf8")]).toEqual(["", expect.stringContaining("+1")]);
  await until(() => existsSync(join(dir, "end.json")));
});

test("a frozen copy has each submodule as it was, without its build products", async () => {
  const library = repository({ "lib.c": "old", ".gitignore": "*.o\n" });
  const here = lab(FILES);
  here.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.dir, "lib");
  here.commit();
  here.write("lib/lib.c", "new");
  here.write("lib/lib.o", "stale");

  const copies = [
    await frozenCopy(findProject(here.dir), folder()),
    await frozenCopy(findProject(here.dir), folder(), { revision: "HEAD" }),
  ];
  expect(copies.map(({ dir }) => [place(dir).read("lib/lib.c"), place(dir).exists("lib/lib.o")])).toEqual([
    ["new", false],
    ["old", false],
  ]);
});

test("a link below another link leaves the user's files alone", async () => {
  const here = lab(FILES);
  here.write("data/large/input", "precious");
  const { dir } = await frozenCopy(findProject(here.dir), folder(), { links: ["data", "data/large"] });
  expect(place(dir).read("data/large/input")).toBe("precious");
  await removeCopy(dir);
  expect(here.read("data/large/input")).toBe("precious");
});

test("outside a copy, a run is the reviewer's own only if the reviewer typed it", async () => {
  const here = scene(FILES);
  await here.talk.work("T1", { "a.c": "1\n" });
  const reviewer = await here.talk.start("reviewer", "Task: T1");
  await reviewer.shell("node tools/session/four-powers.cjs run --task T1 --wait -- false 'cold cache' 2>&1 | tail");

  await here.kit("run", "--task", "T1", "--wait", "--", "false", "cold cache");
  await here.kit("run", "--task", "T1", "--wait", "--", "false");
  expect(here.ends().map(({ data }) => data.reviewer)).toEqual([true, undefined]);
});

test("a file with a Latin-1 name is in the copy and in a run's patch", async () => {
  const here = scene(FILES);
  const named = (dir) => Buffer.from(`${dir}/caf\xe9.c`, "latin1");
  writeFileSync(named(here.dir), "int x;\n");

  expect(readFileSync(named((await copyOf(here)).dir), "utf8")).toBe("int x;\n");
  expect(readFileSync((await here.finished("--", "true")).path("changes.patch"), "utf8")).toContain("+int x;");
});

test("a tracked folder that has become a link is copied as that link", async () => {
  const here = lab({ "inputs/a.txt": "a" });
  const moved = join(folder(), "inputs");
  renameSync(here.path("inputs"), moved);
  symlinkSync(moved, here.path("inputs"));

  const copy = await copyOf(here);
  expect(copy.git("status", "--porcelain")).toBe(here.git("status", "--porcelain"));
});

test("a folder that does not exist is refused, and no other worktree is copied in its place", async () => {
  const { exitCode, stdout, stderr } = await scene(FILES).kit("scratch", ".claude/worktrees/b");
  expect([exitCode, stdout]).toEqual([2, ""]);
  expect(stderr).toContain("no folder .claude/worktrees/b");
});

test("small and large files keep their modes, whatever the umask", async () => {
  const here = scene({ "small.sh": "true\n", "large.sh": "true\n".repeat(50_000) });
  const files = ["small.sh", "large.sh"];
  await here.exec("chmod", ["777", ...files]);

  const copy = await copyOf(here);
  expect(files.map((file) => statSync(copy.path(file)).mode & 0o777)).toEqual([0o777, 0o777]);
});
