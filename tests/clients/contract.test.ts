import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { statusOf } from "../support/conversation.ts";
import { httpError, USAGE } from "../support/model.ts";
import { KIT } from "../support/play.ts";
import { folder } from "../support/scratch.ts";
import { perform, projectFor, STAGES } from "../support/stages.ts";
import { APPROVE, BLOCK, RESOLVED, report, stateFile } from "../support/words.ts";

const outline = (repo) =>
  repo
    .entries()
    .filter(({ type }) => type !== "reminder")
    .map(({ agent, type, to, task, verdict }) => [agent, type, to, task, verdict].filter(Boolean).join(" "));
const ofType = (repo, type) => repo.entries().filter((entry) => entry.type === type);
const requestsPaid = ({ tokens }) => [
  (tokens.input + tokens.cacheRead + tokens.cacheWrite) / USAGE.input_tokens,
  tokens.output / USAGE.output_tokens,
];

/** What every adapter owes the kit, shown with the real client and a scripted model. */
describe.each(Object.entries(STAGES))("%s", (_, stage) => {
  test("runs the loop: block, rework, approve, accept", async () => {
    const files = { "src/a.c": "1\n", "docs/notes/project_state.md": stateFile() };
    const repo = await projectFor(stage, files, `${folder()}/My Work/it's here`);
    const log = "echo Warm. | node tools/session/log-event.cjs --agent executor --type note --from -";
    const { told, heard, requests } = await perform(stage, repo, ({ delegate, shell }) => [
      delegate("executor", "Task: T1\nSpeed it up.", [shell("echo 2 > src/a.c"), report("Twice as fast.")]),
      delegate("reviewer", "Task: T1\nIs it faster?", [BLOCK]),
      shell(`${KIT} accept T1`),
      delegate("executor", "Task: T1\nAnswer the review.", [shell(log), report("Both sides are warm.")]),
      delegate("reviewer", "Task: T1\nAnd now?", [RESOLVED]),
      shell(`${KIT} accept T1 && ${KIT} status --json && ${KIT} verify && echo ALL_$?`),
    ]);
    expect(outline(repo)).toEqual([
      "orchestrator delegation executor T1",
      "executor result T1",
      "orchestrator delegation reviewer T1",
      "reviewer review T1 REQUEST CHANGES",
      "orchestrator delegation executor T1",
      "executor note",
      "executor result T1",
      "orchestrator delegation reviewer T1",
      "reviewer review T1 APPROVE",
      "orchestrator accept T1",
    ]);
    const [session, ...others] = new Set(repo.entries().map((entry) => entry.session));
    expect(others).toEqual([]);
    const first = requests.find(stage.isLead).all;
    expect(first).toContain("No agent judges its own work");
    expect(first).toContain(`This session's folder: workspace/${session}`);
    expect(first).toContain("Next action: Measure the lookup.");
    expect(told[2]).toMatch(/T1 is blocked by B1/);
    expect(told[5]).toContain("ALL_0");
    expect(told[5]).not.toMatch(/EROFS|read-only/i);

    const prompts = ofType(repo, "delegation").map(({ message }) => message);
    for (const [i, [request]] of Object.values(heard).entries()) expect(request.all).toContain(prompts[i]);
    expect(prompts[2]).toContain("B1: The baseline ran with a cold cache.");
    expect(prompts[3]).toMatch(/^Task: T1\nAnd now\?.*B1: The baseline.*src\/a\.c.*Both sides are warm/s);
    expect(heard.reviewer_2[0].all).toContain("You are the reviewer.");
    expect(heard.reviewer_2[0].all).not.toContain("Speed it up.");
    expect(ofType(repo, "result").map(requestsPaid)).toEqual([
      [2, 2],
      [2, 2],
    ]);
    expect(ofType(repo, "review")[0].model).toBeTruthy();
    expect((await statusOf(repo, "T1")).state).toBe("accepted");
    expect(repo.git("status", "--porcelain", "-uall").split("\n")).toEqual([
      "M docs/notes/project_log.md",
      " M src/a.c",
      "?? docs/notes/tasks/T1.md",
    ]);
  });

  test("refuses a prompt, guards the work from a reviewer, sends a reply back, and records a failure", async () => {
    const repo = await projectFor(stage);
    const long = `${"ok ✓\n".repeat(2500)}${APPROVE}`;
    const { told, heard } = await perform(stage, repo, ({ delegate, shell, edit }) => [
      delegate("executor", "Do something."),
      delegate("senior-reviewer", "Task: T1\nEscalate: doubt"),
      delegate("executor", "Task: T1", [shell("git stash list; echo 2 > src/a.c"), edit("src/b.c", "new"), report()]),
      delegate("reviewer", "Task: T1", [shell("git checkout -- ."), edit("src/c.c", "mine"), "Looks fine.", long]),
      delegate("reviewer", "Task: T2", [shell("true"), httpError(400, "Scripted failure")]),
    ]);
    expect(told[0]).toContain("needs a line of its own such as");
    expect(told[1]).toContain("Ask the reviewer first.");
    expect(outline(repo)).toEqual([
      "orchestrator delegation executor T1",
      "executor result T1",
      "orchestrator delegation reviewer T1",
      "reviewer draft T1",
      "reviewer review T1 APPROVE",
      "orchestrator delegation reviewer T2",
      "reviewer failure T2",
    ]);
    expect(heard.reviewer_4[1].latest).toContain("can destroy uncommitted work");
    expect([repo.read("src/a.c"), repo.exists("src/b.c"), repo.exists("src/c.c")]).toEqual(["2\n", true, false]);
    expect(heard.reviewer_4[3].latest).toContain("Your reply was not delivered.");
    expect(ofType(repo, "review")[0].message).toBe(long);
    expect(told[3]).toContain("Verdict: APPROVE");
    expect(told[3]).not.toContain("Looks fine.");
    expect(ofType(repo, "failure")[0].message).toContain("Scripted failure");
    expect(requestsPaid(ofType(repo, "failure")[0])).toEqual([1, 1]);
  });

  test("hands a continued reviewer its blocker and a long new result, and counts no token twice", async () => {
    const repo = await projectFor(stage);
    repo.write("workspace/new.md", `${report("Both sides are warm.")}\n${"One more run.\n".repeat(3000)}The last run.`);
    const log = "node tools/session/log-event.cjs --agent orchestrator --type result --task T1 --from workspace/new.md";
    const { heard } = await perform(stage, repo, ({ delegate, followUp, shell }) => [
      delegate("reviewer", "Task: T1", [BLOCK, RESOLVED], stage.continuable),
      shell(log),
      followUp("Look again."),
    ]);
    expect(outline(repo).slice(3)).toEqual(["orchestrator follow-up reviewer T1", "reviewer review T1 APPROVE"]);
    const [{ message }] = ofType(repo, "follow-up");
    expect(message).toMatch(/^Look again\..*B1: The baseline ran.*The last run/s);
    const { latest } = heard.reviewer_1.at(-1);
    // Codex v2 cuts a long follow-up, and names the file that has all of it.
    const whole = stage === STAGES["Codex v2"] ? readFileSync(/saved to: (.+\.txt)/.exec(latest)[1], "utf8") : latest;
    expect(latest).toContain("B1: The baseline ran");
    expect(whole).toContain(message);
    const paid = ofType(repo, "review").map((review) => requestsPaid(review)[0]);
    expect(paid).toEqual([1, heard.reviewer_1.length - 1]);
    expect((await statusOf(repo, "T1")).state).toBe("approved");
  });
});
