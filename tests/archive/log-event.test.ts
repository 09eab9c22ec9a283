import { chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { place, repository } from "../support/scratch.ts";
import { APPROVE, BLOCK, stateFile } from "../support/words.ts";

const SESSION = "workspace/2027-01-04_0b5f1c1e-1111-4222-8333-444455556666";
const STATUS = `${SESSION}/live_status_0b5f1c1e-1111-4222-8333-444455556666.md`;
const NOTE = ["--agent", "orchestrator", "--type", "note", "--from", "-"];
const REVIEW = ["--agent", "reviewer", "--type", "review", "--task", "t1", "--from", "-"];
// Joined here so that this file passes a secret scan itself.
const TOKEN = ["ghp", "x7Gq2Lm9Zt4Vb8Nc1Rd6Hs3Jk5Wp0Ya2Ue4Q"].join("_");

const log = (repo, args, input = "A note.\n") => repo.run("log-event", ["--session", SESSION, ...args], { input });
const rows = (repo) => repo.read(`${SESSION}/agent_log/index.md`).match(/^\| \[.*$/gm) ?? [];

test("a message is copied byte for byte, outside a repository too", async () => {
  const folder = place();
  const bytes = Buffer.from([0xef, 0xbb, 0xbf, 0x61, 0x0d, 0x0a, 0xff, 0x00, 0x20]);
  folder.write("reply.bin", bytes);
  expect(await log(folder, [...NOTE, "--from", "reply.bin"])).toMatchObject({ exitCode: 0 });
  const [entry] = folder.entries();
  expect(readFileSync(join(entry.folder, "message.md"))).toEqual(bytes);
  expect(entry).toMatchObject({ format: 1, seq: 1, origin: "manual", prev: null });
});

test("a review's verdict is read from the reply, and the senior reviewer may be spelt with an underscore", async () => {
  const repo = repository();
  await log(repo, [...REVIEW, "--event", "r1"], BLOCK);
  await log(repo, [...REVIEW, "--agent", "senior_reviewer"], "Verdict: reframe");
  expect(repo.entries()).toMatchObject([
    { task: "T1", event: "R1", verdict: "REQUEST CHANGES" },
    { agent: "senior-reviewer", verdict: "REFRAME" },
  ]);
});

test.each([
  ["a contradicting verdict", [...REVIEW, "--verdict", "APPROVE"], BLOCK, /says REQUEST CHANGES/],
  ["an approval that the reply lacks", [...REVIEW, "--verdict", "APPROVE"], "Fine by me.", /no clear verdict/],
  ["an executor's verdict", [...REVIEW, "--agent", "executor", "--verdict", "APPROVE"], APPROVE, /has no verdict/],
  ["a type that only code writes", [...NOTE, "--type", "accept"], "x", /Choose from/],
  ["a bad task ID", [...NOTE, "--task", "a b"], "x", /task ID/],
  ["a bad round", [...NOTE, "--event", "X1"], "x", /R1 for rework/],
  ["a missing file", [...NOTE, "--from", "nowhere.md"], "", /not a file/],
  ["an empty message", NOTE, "", /is empty/],
  ["a message without end", [...NOTE, "--from", "/dev/zero"], "", /at most 64 MB/],
  ["a missing --path", [...NOTE, "--init", "--commit", "Log", "--path", "nowhere"], "x", /does not exist/],
  ["no agent", ["--type", "note", "--from", "-"], "x", /needs all of/],
])("%s is refused before anything is written", async (_, args, input, message) => {
  const repo = repository();
  expect(await log(repo, args, input)).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(message) });
  expect(repo.exists("workspace")).toBe(false);
});

test("--dry-run shows the plan and writes nothing", async () => {
  const repo = repository();
  const { stdout } = await log(repo, [...REVIEW, "--init", "--status", "--commit", "Log", "--dry-run"], BLOCK);
  expect(stdout.match(/^\w+ planned/gm)).toEqual(["init planned", "entry planned", "status planned", "commit planned"]);
  expect(repo.exists("workspace")).toBe(false);
});

test("a summary with a pipe, a newline or HTML makes one intact row", async () => {
  const repo = repository();
  await log(repo, [...NOTE, "--summary", "a | b\n<img src=x> \u001b[2J"]);
  expect(rows(repo)).toHaveLength(1);
  expect(rows(repo)[0]).toContain("| a \\| b \\<img src=x\\> \ufffd\\[2J |");
});

test("--init is repeatable, and --status changes only its own line", async () => {
  const repo = repository();
  await log(repo, ["--init"]);
  expect(rows(repo)).toEqual([]);
  repo.write(STATUS, "# Mine\r\n**Last event:** none\r\nNext: $& more\r\n");
  await log(repo, [...REVIEW, "--init", "--status", "--summary", "Costs $1"], BLOCK);
  expect(repo.read(STATUS)).toBe(
    "# Mine\r\n**Last event:** 0001 reviewer review T1 REQUEST CHANGES: Costs $1\r\nNext: $& more\r\n",
  );
  await log(repo, ["--init"]);
  expect(rows(repo)).toHaveLength(1);
});

test("--commit takes the log, the status file and each --path, and nothing else that is staged", async () => {
  const repo = repository();
  repo.write("staged.txt", "mine\n");
  repo.git("add", "staged.txt");
  repo.write("my notes/a*.md", "shared\n");
  repo.write("my notes/ab.md", "not shared\n");
  repo.write(`${SESSION}/private.txt`, "not shared\n");
  expect(await log(repo, [...NOTE, "--status", "--commit", "Log", "--path", "my notes/a*.md"])).toMatchObject({
    exitCode: 0,
  });
  const committed = repo.git("show", "--name-only", "--format=").replaceAll(`${SESSION}/`, "").split("\n");
  expect(committed).toEqual([
    "my notes/a*.md",
    "agent_log/.gitattributes",
    "agent_log/0001/event.json",
    "agent_log/0001/message.md",
    "agent_log/index.md",
    STATUS.split("/").at(-1),
  ]);
  expect(repo.git("diff", "--cached", "--name-only")).toBe("staged.txt");
  await log(repo, [...NOTE, "--commit", "More"]);
  const clone = place(undefined, repo.env);
  clone.git("clone", "-q", "-c", "core.autocrlf=true", repo.dir, ".");
  expect((await clone.kit("verify")).stdout).toBe("Checked 2 entries: 0 problems.");
});

test("a reply with a token is archived exactly, and its commit is refused by line and not by value", async () => {
  const repo = repository();
  const text = `Result: it works.\nexport GITHUB_TOKEN=${TOKEN}\n`;
  const { exitCode, stdout, stderr } = await log(repo, [...NOTE, "--commit", "Log"], text);
  expect([exitCode, repo.entries()[0].message]).toEqual([1, text]);
  expect(stdout).toMatch(/^entry done/);
  expect(stderr).toMatch(/commit failed.*0001\/message\.md:2: this looks like a secret/s);
  expect(stderr).not.toContain(TOKEN);
  expect(repo.git("status", "--porcelain") + repo.git("rev-list", "--count", "HEAD")).toBe("1");
});

test("when a step fails, the earlier ones stand and the later ones are listed as skipped", async () => {
  const repo = repository({ "docs/notes/project_state.md": `${stateFile()}- 2026-02-01: tried it\n` });
  const { exitCode, stdout } = await log(repo, [...NOTE, "--status", "--check-state", "--commit", "Log", "--json"]);
  expect(JSON.parse(stdout).steps.map(({ status }) => status)).toEqual(["done", "done", "failed", "skipped"]);
  expect([exitCode, repo.entries().length]).toEqual([1, 1]);
});

test("a commit that git refuses leaves nothing of the log staged", async () => {
  const repo = repository();
  repo.write(".git/hooks/pre-commit", "#!/bin/sh\necho Not today; exit 1\n");
  chmodSync(repo.path(".git/hooks/pre-commit"), 0o755);
  expect((await log(repo, [...NOTE, "--commit", "Log"])).stderr).toContain("Not today");
  expect(repo.git("status", "--porcelain")).toBe("");
});

test("a linked worktree writes to the main workspace, and commits there", async () => {
  const repo = repository(undefined, place().path("My Work/it's here"));
  const linked = place(undefined, repo.env);
  repo.git("worktree", "add", "-q", "-b", "side", linked.dir);
  expect(await log(linked, [...NOTE, "--commit", "Log"])).toMatchObject({ exitCode: 0 });
  expect([repo.entries().length, linked.exists("workspace")]).toEqual([1, false]);
  expect(repo.git("log", "-1", "--format=%s")).toBe("Log");
});

test("git clean does not destroy the record", async () => {
  const repo = repository();
  await log(repo, REVIEW, BLOCK);
  repo.git("clean", "-ffdx");
  expect(repo.exists("workspace")).toBe(false);
  await log(repo, NOTE);
  expect(repo.entries().map(({ seq, message }) => [seq, message])).toEqual([
    [1, BLOCK],
    [2, "A note.\n"],
  ]);
  expect([rows(repo).length, repo.git("status", "--porcelain")]).toEqual([2, ""]);
});

test.each([
  ["an edited message", (at) => writeFileSync(at("0002/message.md"), "Other."), /0002 has an edited message/],
  [
    "an edited last event",
    (at) =>
      writeFileSync(at("0003/event.json"), readFileSync(at("0003/event.json"), "utf8").replace('"note"', '"review"')),
    /0003 has an edited event/,
  ],
  ["a missing entry", (at) => rmSync(at("0002"), { recursive: true }), /0002 is missing/],
  ["a missing last entry", (at) => rmSync(at("0003"), { recursive: true }), /0003 is missing/],
  [
    "a reordered entry",
    (at) => writeFileSync(at("0001/event.json"), readFileSync(at("0002/event.json"))),
    /0001 is out of order/,
  ],
])("verify finds %s", async (_, damage, message) => {
  const folder = place();
  for (const n of [1, 2, 3]) await log(folder, NOTE, `Note ${n}`);
  damage((file) => folder.path(SESSION, "agent_log", file));
  expect(await folder.kit("verify")).toMatchObject({ exitCode: 1, stdout: expect.stringMatching(message) });
});

test("verify repairs the index, and brings back a damaged entry once it is moved away", async () => {
  const repo = repository();
  for (const n of [1, 2]) await log(repo, NOTE, `Note ${n}`);
  const index = repo.read(`${SESSION}/agent_log/index.md`);
  repo.write(`${SESSION}/agent_log/index.md`, index.slice(0, -20));
  repo.write(`${SESSION}/agent_log/0001/message.md`, "Edited");
  expect((await repo.kit("verify")).stdout).toContain("Move the damaged folder away");
  rmSync(repo.path(SESSION, "agent_log/0001"), { recursive: true });
  expect(await repo.kit("verify")).toMatchObject({ exitCode: 0 });
  expect([repo.read(`${SESSION}/agent_log/index.md`), repo.entries()[0].message]).toEqual([index, "Note 1"]);
});
