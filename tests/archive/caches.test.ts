import { cpSync, readdirSync, rmSync, utimesSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { ANSWERED, accept, approval, block, checkStatus, project, RECORD } from "../records/team.ts";
import { stateOf, statusOf } from "../support/conversation.ts";
import { place } from "../support/scratch.ts";
import { BLOCK } from "../support/words.ts";

const CHECKPOINT = ".git/four-powers/checkpoint.json";
const log = (repo, session, fields, input = "A note.") =>
  repo.run("log-event", ["--session", `workspace/${session}`, ...fields, "--from", "-"], { input });
const note = (repo, session) => log(repo, session, ["--agent", "orchestrator", "--type", "note"]);
const review = (repo, session, task) =>
  log(repo, session, ["--agent", "reviewer", "--type", "review", "--task", task], BLOCK);

/** Makes a checkpoint of all that the archive holds, with every session old enough to be trusted by its time. */
async function checkpoint(repo) {
  await Promise.all(Array.from({ length: 8 }, () => note(repo, "filler")));
  for (const session of readdirSync(repo.path("workspace")))
    utimesSync(repo.path("workspace", session, "agent_log"), 1000, 1000);

  rmSync(repo.path(CHECKPOINT), { force: true });
  await repo.kit("status");
  return JSON.parse(repo.read(CHECKPOINT));
}

function deleteSession(repo, session) {
  for (const folder of ["workspace", ".git/four-powers/archive", "docs/notes/tasks"])
    rmSync(repo.path(folder, folder.startsWith("docs") ? "" : session), { recursive: true });
}

test("accept and status --check see damage behind the checkpoint", async () => {
  const repo = project();
  await repo.talk.work("T1", { "a.c": "1\n" });
  await repo.talk.review("T1", approval());
  const damaged = `workspace/${repo.entries()[0].session}/agent_log/0002/event.json`;

  for (const command of [
    ["accept", "T1"],
    ["status", "--check"],
  ]) {
    const sound = repo.read(damaged);
    await checkpoint(repo);
    repo.write(damaged, "{}");
    expect(await stateOf(repo, "T1")).toBe("approved");

    const { exitCode, stdout, stderr } = await repo.kit(...command);
    expect([exitCode, stdout + stderr]).toEqual([1, expect.stringContaining("damaged")]);
    repo.write(damaged, sound);
  }
});

test("a checkpoint is dropped when a session is gone", async () => {
  const repo = project();
  await review(repo, "s", "T1");
  await checkpoint(repo);
  deleteSession(repo, "s");
  expect(await stateOf(repo, "T1")).toBeUndefined();
});

test("a checkpoint is dropped when a session was replaced by another of the same length", async () => {
  const repo = project();
  await review(repo, "s", "T1");
  await checkpoint(repo);

  const other = project();
  await review(other, "s", "T2");
  deleteSession(repo, "s");
  cpSync(other.path("workspace/s"), repo.path("workspace/s"), { recursive: true });
  expect([await stateOf(repo, "T1"), await stateOf(repo, "T2")]).toEqual([undefined, "blocked"]);
});

test("a checkpoint is dropped when an entry arrives that is older than its task's last", async () => {
  const earlier = project();
  await review(earlier, "s", "T1");

  const repo = project();
  await repo.talk.work("T1", { "a.c": "1\n" });
  await checkpoint(repo);
  cpSync(earlier.path("workspace/s"), repo.path("workspace/s"), { recursive: true });
  expect((await repo.kit("status")).stdout).toMatch(/T1 is blocked.*There is new evidence/);
  expect(JSON.parse((await repo.kit("status", "--json")).stdout).tasks[0].round).toBe("R1");
});

test("a checkpoint is dropped when a late review reopens an accepted task", async () => {
  const repo = project();
  await block(repo);
  await repo.talk.work("T1", { "a.c": "2\n" });
  const late = await repo.talk.start("reviewer", "Task: T1");
  await repo.kit("gone", "T1");
  await repo.talk.review("T1", ANSWERED);
  expect((await repo.kit("accept", "T1")).exitCode).toBe(0);
  await checkpoint(repo);

  await late.reply("B1: resolved\nB2: The input is too small.\nVerdict: REQUEST CHANGES");
  expect((await statusOf(repo, "T1")).blockers.map(({ id }) => id)).toContain("B2");
  expect(repo.read(RECORD)).toMatch(/^# T1: blocked/);
});

test("a checkpoint of another build is not read", async () => {
  const repo = project();
  const saved = await checkpoint(repo);
  const planted = { ...saved, tasks: [{ id: "PLANTED", started: "2026" }] };

  repo.write(CHECKPOINT, JSON.stringify(planted));
  expect(await stateOf(repo, "PLANTED")).toBe("open");
  repo.write(CHECKPOINT, JSON.stringify({ ...planted, build: "another" }));
  expect(await stateOf(repo, "PLANTED")).toBeUndefined();
});

test("the cache of records changes no answer, and follows an edit of the same size", async () => {
  const origin = project();
  await block(origin);
  await accept(origin, "T2", { "b.c": "1\n" });
  origin.commit();
  const repo = place();
  repo.git("clone", "-q", origin.dir, ".");

  // A file is cached only once it is too old to change again within one tick of the clock.
  await sleep(2100);
  const fresh = (await repo.kit("status", "--json")).stdout;
  expect(readdirSync(repo.path(".git/four-powers/records"))).toHaveLength(2);
  expect((await repo.kit("status", "--json")).stdout).toBe(fresh);

  repo.write(RECORD, repo.read(RECORD).replaceAll("cold", "warm"));
  await sleep(2100);
  expect((await repo.kit("status")).stdout).toContain("was edited");
  expect(await checkStatus(repo)).toBe(1);
});
