import { expect, onTestFinished, test } from "vitest";
import { stateOf } from "../support/conversation.ts";
import { call, say } from "../support/model.ts";
import { bash, cast, delegate, installed, KIT } from "../support/play.ts";
import { interactiveClaude } from "../support/terminal.ts";
import { APPROVE, BLOCK } from "../support/words.ts";

async function session(steps, options) {
  const repo = await installed();
  const { model, seen, briefs } = await cast(steps);
  const claude = await interactiveClaude(repo, model, options);
  onTestFinished(async () => {
    await claude.close();
    await model.stop();
  });
  await claude.type("Begin");
  return { repo, claude, seen, briefs, model };
}

test("in auto mode a handed-back reply is checked before it is delivered, and archived once", async () => {
  const handBack = (message) => call("SubagentHandback", { message });
  const { repo, claude, briefs } = await session([
    delegate("reviewer", "Task: T1", [handBack("Looks fine."), handBack(APPROVE), say("Done.")]),
    say("Waiting."),
    bash(`${KIT} accept T1`),
  ]);
  await claude.until((screen) => screen.includes("Finished."));
  expect(briefs[0].tools).toContain("SubagentHandback");
  const replies = repo.entries().filter(({ agent }) => agent === "reviewer");
  expect(replies.map(({ type, message }) => [type, message])).toEqual([
    ["draft", "Looks fine."],
    ["review", APPROVE],
  ]);
  expect(await stateOf(repo, "T1")).toBe("accepted");
});

test("a teammate's review counts under its role, and the briefing comes again after compaction", async () => {
  const { repo, claude, model } = await session(
    [delegate("reviewer", "Task: T1", [bash("sleep 1"), BLOCK], { name: "critic" })],
    {
      args: ["--permission-mode", "default"],
      env: { CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS: "1" },
    },
  );
  await claude.until(() => repo.entries().length > 1);
  expect(repo.entries()[1]).toMatchObject({ agent: "reviewer", task: "T1", verdict: "REQUEST CHANGES" });
  await claude.until((screen) => /critic finished.*Stop hook.*Finished\./s.test(screen));
  await claude.type("/compact");
  await claude.until((screen) => /Compacted/.test(screen));
  const before = model.requests.length;
  await claude.type("Go on");
  await claude.until(() => model.requests.slice(before).some(({ all }) => all.includes("Go on")));
  expect(model.requests.findLast(({ all }) => all.includes("Go on")).all).toMatch(
    /This session's folder.*T1 is blocked by B1/s,
  );
  expect(repo.entries().filter(({ type }) => type === "result")).toEqual([]);
});
