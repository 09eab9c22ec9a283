import { utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { meeting, raw, stage } from "../support/seats.ts";
import { assenting, debate, of, room, speakers, speech } from "./script.ts";

const refusal = (status, words) => raw({ result: { is_error: true, api_error_status: status, result: words } });
const only = (who, answer) => (request) => (who.includes(request.name) ? answer : assenting(request));
const asked = (place, who) => of(place, "speaker").filter(({ name }) => name === who);

test.each([
  ["at once", "the client did not respond for 4 s", "4,60,60"],
  ["later", "the client fell silent for 0.5 s", "60,0.5,60"],
])("a client that is silent %s is replaced, and the new one is told everything", async (silence, message, seconds) => {
  const speaker = ({ name, turn }) => (name === "Builder" && turn === 1 ? raw({ silence }) : undefined);
  const place = await stage(debate({ speaker }));
  place.env.FOUR_POWERS_SEAT_SECONDS = seconds;
  const result = await room(place, "Bun?", "--max-turns", "6");
  expect(result).toMatchObject({
    turns: 6,
    absent: [],
    stderr: expect.stringContaining(`Builder: ${message}. Try 2 of 3.`),
  });
  expect(asked(place, "Builder")[2].prompt).toMatch(/<persona name="Builder">.*Bun\?.*Builder speaks, number 1/s);
  expect(place.running()).toEqual([]);
});

test("a client that talks for ever meets the total deadline", async () => {
  const place = await stage(debate({ speaker: only(["Sceptic"], raw({ silence: "chatter" })) }));
  place.env.FOUR_POWERS_SEAT_SECONDS = "60,60,4";
  expect((await room(place, "Bun?")).synthesis).toContain("**Sceptic**: no answer came within 4 s");
  expect(asked(place, "Sceptic")).toHaveLength(1);
});

test.each([
  [
    "an error that calls itself a success",
    raw({ answer: speech("X", 0), result: { is_error: true, result: "I agree" } }),
  ],
  ["no structured output", raw({ result: { result: "I agree" } })],
  ["an answer of the wrong shape", { ...speech("X", 0), assent: "yes" }],
  ["an empty speech", speech("X", 0, { speech: " " })],
  ["a crash", raw({ crash: "out of memory" })],
])("%s is tried three times, and is never speech or assent", async (_, answer) => {
  const place = await stage(debate({ speaker: only(["Sceptic"], answer) }));
  const result = await room(place, "Bun?");
  expect(result).toMatchObject({ outcome: "split", absent: ["Sceptic"], turns: 4 });
  expect(result.reason).toContain("a consensus needs every seat");
  expect(asked(place, "Sceptic")).toHaveLength(3);
  expect(speakers(place)).not.toContain("Sceptic");
});

test("an overloaded server is asked again after a pause", async () => {
  let failures = 0;
  const place = await stage(debate({ casting: () => (failures++ === 0 ? refusal(529, "Overloaded") : undefined) }));
  expect((await room(place, "Bun?", "--max-turns", "3")).turns).toBe(3);
  const [first, second] = of(place, "casting");
  expect(second.began - first.ended).toBeGreaterThan(1400);
});

test("two of three seats fail and the third agrees: no consensus, and a resumed debate asks them again", async () => {
  let down = ["Operator", "Sceptic"];
  const place = await stage(debate({ speaker: (request) => only(down, refusal(400, "Bad request"))(request) }));
  const result = await room(place, "Bun?");
  expect(result).toMatchObject({ outcome: "failed", exitCode: 1, turns: 1 });
  expect(result.synthesis).toMatch(/## Absent\n\n(- \*\*(Operator|Sceptic)\*\*: Bad request\n){2}/);
  expect(asked(place, "Sceptic")).toHaveLength(1);
  down = [];
  expect(await room(place, "--resume")).toMatchObject({ outcome: "consensus", turns: 6, absent: [] });
  expect(asked(place, "Sceptic")[1].prompt).not.toContain("Builder speaks");
});

test("without its check there is no consensus, and without its writer the ballots still stand", async () => {
  const place = await stage(
    debate({
      speaker: assenting,
      moderator: () => refusal(404, "No model"),
      synthesis: () => refusal(400, "Too long"),
    }),
  );
  const result = await room(place, "Bun?");
  expect(result).toMatchObject({ outcome: "failed", reason: "The moderator failed: No model." });
  expect(result.synthesis).toMatch(/No summary was written: Too long.*Final: Builder holds view 2/s);
});

test("seats that never agree stop at the budget with a partial result, and go on under a higher one", async () => {
  const place = await stage(debate({ speaker: ({ name, turn }) => raw({ answer: speech(name, turn), cost: 0.5 }) }));
  const result = await room(place, "Bun?", "--max-turns", "200");
  expect(result).toMatchObject({ outcome: "budget", turns: 8, cost: 4.02, exitCode: 0 });
  expect(result.synthesis).toMatch(/Stopped at the budget.*It turns on the cache/s);
  expect((await place.kit("room", "--resume", "--budget", "4")).stderr).toContain("Give a higher --budget");
  expect(await room(place, "--resume", "--budget", "7")).toMatchObject({ outcome: "budget", turns: 12, cost: 6.03 });
});

test("each client may spend its share, and one that uses it up gets what is left", async () => {
  const capped = raw({ cost: 1, result: { is_error: true, errors: ["Reached maximum budget ($1)"] } });
  const speaker = ({ name, flags }) => (name === "Builder" && flags["max-budget-usd"] <= 1 ? capped : undefined);
  const place = await stage(debate({ speaker }));
  expect(await room(place, "Bun?", "--budget", "3", "--max-turns", "3")).toMatchObject({ turns: 3, absent: [] });
  expect(asked(place, "Builder").map(({ flags }) => Math.round(flags["max-budget-usd"]))).toEqual([1, 2]);
});

test.each(["SIGINT", "SIGTERM", "stdout"])("%s leaves no process, even one that ignores SIGTERM", async (how) => {
  const speaker = ({ name, turn }) => {
    if (turn === 0) return raw({ answer: speech(name, turn), stubborn: true });
    if (name !== "Builder" || turn > 1) return raw({ silence: "later" });
    if (how === "stdout") running.stdout.destroy();
    else running.kill(how);
  };
  const place = await stage(debate({ speaker }));
  const running = place.kit("room", "Bun?");
  const { exitCode, stderr } = await running;
  expect(exitCode).toBe(1);
  expect(stderr).toMatch(/(Interrupted|The output was closed)\. To continue: .* room --resume room-\w+$/);
  expect(place.started().length).toBeGreaterThanOrEqual(7);
  await expect.poll(place.running).toEqual([]);
  expect(place.temporary()).toEqual([]);
});

test("a debate that was killed outright resumes without a repeated turn, then takes a correction", async () => {
  const speaker = (request) => {
    if (request.name === "Operator" && request.turn === 1 && running.kill("SIGKILL")) return raw({ silence: "later" });
    return assenting(request);
  };
  const place = await stage(debate({ speaker }));
  const running = place.kit("room", "Bun?");
  await running;
  // Saves the test the ten seconds after which the dead run's lock counts as stale.
  utimesSync(place.path(`.git/four-powers-${place.entries()[0].thread}.lock`), 0, 0);
  expect(speakers(place)).toHaveLength(4);
  place.env.FOUR_POWERS_SESSION = "another conversation";
  const resumed = await room(place, "--resume");
  expect(resumed).toMatchObject({ outcome: "consensus", turns: 6, cost: 0.09 });
  expect(speakers(place).slice(3)).toEqual(["Builder", "Operator", "Sceptic"]);
  expect([place.running(), place.temporary()]).toEqual([[], []]);

  place.calls.length = 0;
  expect((await room(place, "--resume", resumed.thread)).synthesis).toBe(resumed.synthesis);
  expect(place.calls).toEqual([]);

  expect(await room(place, "--resume", "We need Windows.")).toMatchObject({ thread: resumed.thread, turns: 9 });
  for (const { prompt } of place.calls) expect(prompt).toContain("We need Windows.");
  expect(new Set(place.entries().map(({ session }) => session)).size).toBe(1);
});

test("a second run of a debate waits for the first, and repeats nothing", async () => {
  const waits = meeting(2);
  const place = await stage(debate({ synthesis: () => waits().then(() => undefined) }));
  const first = room(place, "Bun?", "--max-turns", "3");
  await expect.poll(() => of(place, "synthesis"), { timeout: 30_000 }).toHaveLength(1);
  const second = place.kit("room", "--resume");
  second.stderr.once("data", waits);
  expect(await second).toMatchObject({ stdout: expect.stringContaining((await first).synthesis), exitCode: 0 });
  expect(place.calls).toHaveLength(5);
});

test("dear openings do not end a debate whose later turns are cheap", async () => {
  const speaker = ({ name, turn }) => raw({ answer: speech(name, turn), cost: turn === 0 ? 1.1 : 0.05 });
  expect(await room(await stage(debate({ speaker })), "Bun?")).toMatchObject({ outcome: "split", turns: 12 });
});
