import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { conversation, statusOf } from "../support/conversation.ts";
import { BLOCK, report, ruling } from "../support/words.ts";
import { ANSWERED, accept, block, CLAIM, finish, LOG, project, RECORD } from "./team.ts";

const TOKEN = `ghp_${"a1B2c3D4e5".repeat(3)}f6G7h8`;
const PASSWORD = "correct-horse-battery";
const run = (repo, command, env = {}) =>
  repo.run("four-powers", ["run", "--task", "T1", "--wait", "--", ...command], { env });

async function measured(files = {}) {
  const repo = project(files);
  await block(repo);
  repo.write("workspace/bench/time.sh", "echo warm\necho 4 ms\n");
  await run(repo, ["sh", "workspace/bench/time.sh"]);
  return { repo, result: await finish(repo) };
}

test("an accepted task's record has its claim, approver, blockers, files and evidence, in under 8 KB", async () => {
  const { repo, result } = await measured();
  const record = repo.read(RECORD);
  const [page] = record.split("<details>");

  expect(page).toContain(`# T1: accepted\n\nEstablished: ${CLAIM}\n\nApproved by the reviewer (scripted).`);
  expect(page).toMatch(
    /### B1: settled\n\n> The baseline ran with a cold cache\.\n\nAnswer of the reviewer:\n\n> Both sides are warm/,
  );
  expect(page).toContain(`- \`a.c\` \`${repo.git("hash-object", "a.c").slice(0, 12)}\``);
  expect(page).toMatch(/`sh workspace\/bench\/time\.sh`.*exit status 0.*```text\nwarm\n4 ms\n```/s);
  expect(page).toContain("```text\necho warm\necho 4 ms\n```");
  expect(record.length).toBeLessThan(8192);
  expect(result.stdout).toMatch(/embeds the command and last output of 1 run; the text of workspace\/bench\/time\.sh/);
});

test('"records": "claims" leaves the evidence out', async () => {
  const { repo, result } = await measured({ "four-powers.json": '{"records": "claims"}' });
  expect(repo.read(RECORD)).toContain(CLAIM);
  expect(repo.read(RECORD)).not.toMatch(/4 ms|echo|Evidence/);
  expect(result.stdout).toContain("no evidence");
});

test("accept, status and the receipt give the reviewer's words whole, with secrets masked", async () => {
  const repo = project();
  const long = `With ${TOKEN} it is about 5x${", on a warm cache only".repeat(30)}, and not a floor.`;
  const masked = long.replace(TOKEN, "[secret masked]");
  await repo.talk.work("T1", { "a.c": "1\n" }, report(`41x with ${TOKEN}`));
  await repo.talk.review("T1", `Established: ${long}\nEstablished: Memory is the same.\nVerdict: APPROVE`);

  const told = async () => [(await repo.kit("status")).stdout, (await repo.kit("status", "T1")).stdout];
  const before = await told();
  const accepted = (await repo.kit("accept", "T1")).stdout;
  const files = [LOG, RECORD].map((file) => repo.read(file).replaceAll("\\", ""));

  for (const text of [...before, accepted, ...(await told()), ...files]) {
    expect(text).toContain(masked);
    expect(text).toContain("Memory is the same.");
    expect(text).not.toContain(TOKEN);
  }
  expect(repo.read(LOG).trim().split("\n")).toHaveLength(1);
  expect(files.join()).not.toContain("41x");
  expect((await statusOf(repo, "T1")).established).toEqual([masked, "Memory is the same."]);
});

test("a record holds no prompt, no absolute path and no secret, whichever shell accepts it", async () => {
  const repo = project();
  await repo.talk.ask("executor", "Task: T1\nThe client is Initrode.", report(), () => repo.write("a.c", "1\n"));
  await repo.talk.review(
    "T1",
    `B1: ${repo.path("a.c")} logs ${TOKEN} to ${repo.env.HOME}/log.\nVerdict: REQUEST CHANGES`,
  );
  const blocked = repo.read(RECORD);

  repo.write("show.sh", `cat ${repo.path("a.c")}\necho $DB_PASSWORD /opt/lab/data.h5\necho ${TOKEN}\n`);
  await run(repo, ["sh", repo.path("show.sh"), PASSWORD], { DB_PASSWORD: PASSWORD });
  await run(repo, ["env", "LAB_SECRET=hunter2hunter2", "printenv", "LAB_SECRET"]);
  await repo.talk.ask("senior-reviewer", "Task: T1\nEscalate: Initrode disagrees", ruling("OVERTURN REVIEWER"));
  expect((await repo.kit("accept", "T1")).exitCode).toBe(0);
  const accepted = repo.read(RECORD);
  await repo.kit("overturn", "T1", "--reason", `See ${repo.path("a.c")} and ${TOKEN}`);

  expect(accepted).toContain("cat <project>/a.c");
  expect(accepted).toContain("Answer of the senior-reviewer:\n\n> OVERTURN REVIEWER. I read both sides.");
  for (const text of [blocked, accepted, repo.read(RECORD), repo.read(LOG)])
    for (const leak of ["Initrode", repo.dir, repo.env.HOME, "/opt/lab", TOKEN, PASSWORD, "hunter2"])
      expect(text).not.toContain(leak);
});

test("a secret variable that only the review's shell had stays out of the record and the receipt", async () => {
  const repo = project();
  const talk = conversation(repo, { DB_PASSWORD: PASSWORD });
  await talk.work("T1", { "a.c": "1\n" });
  await talk.review("T1", `Established: It logs in with ${PASSWORD}.\nVerdict: APPROVE`);
  await repo.kit("accept", "T1");

  for (const file of [RECORD, LOG]) {
    expect(repo.read(file)).toContain("It logs in with");
    expect(repo.read(file)).not.toContain(PASSWORD);
  }
});

test("a blocker's numbered steps are no list, which a formatter would number anew", async () => {
  const repo = project();
  await repo.talk.work("T1", { "a.c": "1\n" });
  await repo.talk.review("T1", "B1: Cold cache.\n\n3) Warm it.\n7. Time it.\nVerdict: REQUEST CHANGES");
  expect(repo.read(RECORD)).toContain("> 3\\) Warm it.\n> 7\\. Time it.");
});

test("a record changes only on a block or a close", async () => {
  const repo = project();
  await repo.talk.work("T1", { "a.c": "1\n" });
  expect(repo.exists(RECORD)).toBe(false);

  await repo.talk.review("T1", BLOCK);
  const blocked = repo.read(RECORD);
  await repo.talk.work("T1", { "a.c": "2\n" });
  await repo.talk.review("T1", ANSWERED);
  await repo.kit("status");
  expect(repo.read(RECORD)).toBe(blocked);

  await repo.kit("accept", "T1");
  expect(repo.read(RECORD)).toMatch(/^# T1: accepted/);
});

test("a block that is logged by hand, and a ruling that reframes, write the record too", async () => {
  const repo = project();
  await repo.run("log-event", ["--agent", "reviewer", "--type", "review", "--task", "T1", "--from", "-"], {
    input: BLOCK,
  });
  expect(repo.read(RECORD)).toMatch(/^# T1: blocked/);

  await repo.talk.senior("T1", ruling("REFRAME"));
  expect(repo.read(RECORD)).toMatch(/^# T1: dropped\n\nReason: The senior reviewer reframed it/);
});

test("a result that is logged after the acceptance is marked, and changes neither claim nor record", async () => {
  const repo = project();
  await accept(repo);
  const record = repo.read(RECORD);
  const result = ["--agent", "executor", "--type", "result", "--task", "T1", "--from", "-"];
  await repo.run("log-event", result, { input: report("It is 41x after all.") });

  expect(await statusOf(repo, "T1")).toMatchObject({ state: "accepted", established: [CLAIM], unreviewed: 1 });
  expect((await repo.kit("status")).stdout).toContain("T1 has 1 unreviewed result");
  expect(repo.read(RECORD)).toBe(record);
});

test("a commit of blocked work without its record gets one line of reminder, and passes", async () => {
  const repo = project();
  await repo.kit("init", "--client", "claude");
  repo.commit();
  await block(repo);
  const commit = async (...paths) => {
    repo.git("add", ...paths);
    const { exitCode, all } = await repo.exec("git", ["commit", "-qm", "Work"], { all: true });
    expect(exitCode).toBe(0);
    return all;
  };

  expect((await commit("a.c")).split("\n")).toEqual([
    expect.stringMatching(/T1 without its record.*git add docs\/notes\/tasks\/T1\.md$/),
  ]);
  repo.write("b.c", "other work\n");
  expect(await commit("b.c")).toBe("");
  repo.write("a.c", "more\n");
  expect(await commit("a.c", RECORD)).toBe("");
});

test("a lost record comes back with verify --records, or by closing again", async () => {
  const repo = project();
  await block(repo);
  const blocked = repo.read(RECORD);
  repo.git("clean", "-ffdx");
  expect((await repo.kit("verify", "--records")).stdout).toContain(`Wrote ${RECORD}`);
  expect(repo.read(RECORD)).toBe(blocked);

  await finish(repo);
  const accepted = repo.read(RECORD);
  rmSync(repo.path(RECORD));
  await repo.kit("accept", "T1");
  expect(repo.read(RECORD)).toBe(accepted);
});

test("the briefing names the protected paths, and status foretells the escalation", async () => {
  const repo = project({ "four-powers.json": '{"protected": ["golden/**"]}', "golden/out.txt": "1\n" });
  expect((await repo.talk.send("SessionStart")).context).toMatch(/Protected.*senior reviewer: golden\/\*\*/);

  await repo.talk.work("T1", { "a.c": "1\n" });
  expect((await statusOf(repo, "T1")).willEscalate).toBeUndefined();

  await repo.talk.work("T1", { "golden/out.txt": "2\n" });
  expect(await statusOf(repo, "T1")).toMatchObject({ state: "open", willEscalate: ["golden/out.txt"] });
  expect((await repo.kit("status")).stdout).toMatch(/senior reviewer.*golden\/out\.txt/);
});
