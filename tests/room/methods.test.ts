import { expect, test } from "vitest";
import { meeting, stage } from "../support/seats.ts";
import { assenting, debate, of, room, ruling, speakers, speech } from "./script.ts";

const METHODS = ["round-robin", "popcorn", "orchestrator", "parallel"];

test.each(METHODS)("%s: openings are written at once and blind, and never count as assent", async (method) => {
  const together = meeting(3);
  const place = await stage(debate({ speaker: (request) => together().then(() => assenting(request)) }));
  const result = await room(place, "Bun?", "--method", method, "--max-turns", "3");
  expect(result).toMatchObject({ outcome: "split", turns: 3, exitCode: 0 });
  for (const { all } of of(place, "speaker")) expect(all).not.toContain("speaks");
  expect(of(place, "moderator")).toEqual([]);
});

test("round-robin rotates, sends each seat only what is new, and skips checks that cannot matter", async () => {
  const place = await stage(debate());
  const result = await room(place, "Bun?");
  expect(result).toMatchObject({ outcome: "split", turns: 12, cost: 0.14 });
  expect(speakers(place).slice(3).join()).toBe(Array(3).fill("Builder,Operator,Sceptic").join());
  expect(of(place, "moderator")).toEqual([]);
  const builder = of(place, "speaker").filter(({ name }) => name === "Builder");
  expect(new Set(builder.map(({ pid }) => pid)).size).toBe(1);
  expect(builder[2].prompt.match(/\w+ speaks, number \d/g)).toEqual([
    "Operator speaks, number 2",
    "Sceptic speaks, number 2",
  ]);
  expect(builder[3].all.match(/Bun\?/g)).toHaveLength(1);
  expect(result.synthesis).toContain("**Sceptic** does not assent: Sceptic doubts point 4.");
  expect(result.synthesis).toContain("Opening: Builder holds view 1.\n  - Final: Builder holds view 4.");
  expect(result.synthesis).toContain("## Next step\n\nTime it.");
  expect(place.running()).toEqual([]);
  expect(place.temporary()).toEqual([]);
});

test.each([
  { agreement: 0.85, holdout: "", outcome: "consensus" },
  { agreement: 0.84, holdout: "", outcome: "split" },
  { agreement: 1, holdout: "Sceptic", outcome: "split" },
])("the last cycle is checked: agreement $agreement, holdout '$holdout'", async ({ agreement, holdout, outcome }) => {
  const speaker = ({ name, turn }) => speech(name, turn, { assent: name !== holdout });
  for (const method of METHODS) {
    const place = await stage(debate({ speaker, moderator: () => ruling({ agreement }) }));
    expect(await room(place, "Bun?", "--method", method, "--max-turns", "6")).toMatchObject({ outcome, turns: 6 });
  }
});

test("a consensus ends the debate early, and a last cycle that is cut short is checked too", async () => {
  expect(await room(await stage(debate({ speaker: assenting })), "Bun?")).toMatchObject({
    outcome: "consensus",
    turns: 6,
  });
  const late = ({ name, turn }) => speech(name, turn, { assent: name !== "Builder" || turn === 2 });
  const place = await stage(debate({ speaker: late }));
  expect(await room(place, "Bun?", "--max-turns", "7")).toMatchObject({ outcome: "consensus", turns: 7 });
});

test("popcorn follows the router, gives everyone one turn a cycle, and asks nothing when one is left", async () => {
  const place = await stage(debate({ moderator: () => ruling({ next: "sceptic" }) }));
  await room(place, "Bun?", "--method", "popcorn", "--max-turns", "9");
  expect(speakers(place).slice(3)).toEqual(["Sceptic", "Builder", "Operator", "Sceptic", "Builder", "Operator"]);
  expect(of(place, "moderator")).toHaveLength(4);
});

test("the facilitator directs, and cannot close before each seat has cast a ballot", async () => {
  const moderator = ({ turn }) =>
    ruling(turn === 0 ? { next: "Sceptic", direction: "Show the numbers." } : { over: true });
  const speaker = ({ name, turn }) => speech(name, turn, { assent: name !== "Operator" });
  const place = await stage(debate({ moderator, speaker }));
  const result = await room(place, "Bun?", "--method", "orchestrator");
  expect(of(place, "speaker")[3]).toMatchObject({
    name: "Sceptic",
    prompt: expect.stringContaining("Show the numbers."),
  });
  expect(result).toMatchObject({ outcome: "split", turns: 6 });
  expect(result.reason).toContain("2 of 3 seats assented");
});

test("parallel rounds run at once, and take up only what is disputed", async () => {
  const rounds = [meeting(3), meeting(3), meeting(3)];
  const speaker = ({ name, turn }) => rounds[turn]().then(() => speech(name, turn, { assent: name !== "Sceptic" }));
  const place = await stage(debate({ speaker }));
  await room(place, "Bun?", "--method", "parallel", "--max-turns", "9");
  for (const { prompt } of of(place, "speaker").slice(6))
    expect(prompt.split("still disputed:\n")[1]).toBe("- Sceptic: Sceptic doubts point 2.");
});

test("the model reaches every strong call, and only speakers get tools", async () => {
  const seen = async (...args) => {
    const place = await stage(debate({ speaker: assenting }));
    await room(place, "Bun?", "--max-turns", "6", ...args);
    return Object.fromEntries(place.calls.map(({ job, model, flags }) => [job, `${model} ${flags.tools}`.trim()]));
  };
  const web = "Read,Glob,Grep,WebSearch,WebFetch";
  expect(await seen("--web")).toEqual({
    casting: "opus",
    speaker: `opus ${web}`,
    moderator: "haiku",
    synthesis: "opus",
  });
  expect(await seen("--model", "sonnet", "--no-web", "--method", "orchestrator")).toEqual({
    casting: "sonnet",
    speaker: "sonnet Read,Glob,Grep",
    moderator: "sonnet",
    synthesis: "sonnet",
  });
});

test("a failed citation is marked for the user, the other seats and its author", async () => {
  const words = "See src/cache.ts:2, src/cache.ts:90 and `src/pool.ts:4`.";
  const speaker = ({ name, turn }) =>
    name === "Builder" && turn === 0 ? speech(name, turn, { speech: words }) : undefined;
  const place = await stage(debate({ speaker }));
  const { stdout } = await place.kit("room", "Bun?", "--max-turns", "6");
  const marked =
    "See src/cache.ts:2, src/cache.ts:90 (citation fails: the file has 2 lines) and `src/pool.ts:4` (citation fails: no such file).";
  expect(stdout).toContain(marked);
  expect(stdout).toContain(
    "## Citations that failed\n\n- Builder: src/cache.ts:90 (the file has 2 lines)\n- Builder: src/pool.ts:4 (no such file)",
  );
  for (const { prompt } of of(place, "speaker").slice(3)) expect(prompt).toContain(marked);
});

test("the archive holds one thread, accounts for every token, and verifies", async () => {
  const place = await stage(debate({ speaker: assenting }));
  const result = await room(place, "Bun?");
  const entries = place.entries();
  expect(entries.map(({ type }) => type)).toEqual(["room", ...Array(6).fill("turn"), "synthesis"]);
  expect(entries.every(({ thread, task, model }) => thread === result.thread && !task && model === "opus")).toBe(true);
  expect(entries.reduce((sum, { tokens }) => sum + tokens.input, 0)).toBe(place.calls.length * 1000);
  expect(entries[0].summary).toBe("Bun?");
  expect(entries.at(-1)).toMatchObject({ message: result.synthesis, folder: `${result.archive}/0008` });
  expect((await place.kit("verify")).exitCode).toBe(0);
});
