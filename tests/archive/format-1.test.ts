import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { assenting, debate, room } from "../room/script.ts";
import { conversation, stateOf } from "../support/conversation.ts";
import { CHECKOUT, repository } from "../support/scratch.ts";
import { stage } from "../support/seats.ts";
import { ruling } from "../support/words.ts";

/** The files of a made-up project as version 0.1.0 left them, with a scripted model. Never regenerate them. */
const FILES = JSON.parse(readFileSync(join(CHECKOUT, "tests/fixtures/format-1.json"), "utf8"));

test("an archive of format 1 opens whole", async () => {
  const repo = repository(FILES);
  expect((await repo.kit("verify")).stdout).toBe("Checked 47 entries: 0 problems.");
  expect(JSON.parse((await repo.kit("status", "--json")).stdout).tasks).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ id: "SQRT_T1", state: "overturned", round: "R2" }),
      expect.objectContaining({ id: "DOCS_T1", state: "accepted" }),
      expect.objectContaining({ id: "SIEVE_T1", state: "blocked", blockers: [expect.anything(), expect.anything()] }),
    ]),
  );
  expect((await repo.kit("status", "SQRT_T1")).stdout).toMatch(
    /run succeeded.*REQUEST CHANGES.*UPHOLD REVIEWER.*APPROVE/s,
  );
  await repo.kit("stats", "--html", "report.html");
  for (const text of ["Use a sieve for large bounds.", "overflows, says numerics", "The bound includes the root."])
    expect(repo.read("report.html")).toContain(text);
  const run = Object.keys(FILES).find((path) => /runs\/large.*run.json/.test(path));
  expect((await repo.run("wait-run", ["--run", join(run, "..")])).stdout).toMatch(/^EXITED.*exit status 0/);
});

test("its blocked task can be finished, and its debate resumed", async () => {
  const repo = await stage(debate({ speaker: assenting }), FILES);
  const review = await conversation(repo).review("SIEVE_T1", "B1: resolved\nB2: resolved\nVerdict: APPROVE");
  expect(review.prompt).toContain("The bound divides instead.");
  // The task's first commit is not in this repository, so every file counts as its own, the protected ones too.
  await conversation(repo).senior("SIEVE_T1", ruling("UPHOLD REVIEWER"));
  await repo.kit("accept", "SIEVE_T1");
  expect(await stateOf(repo, "SIEVE_T1")).toBe("accepted");
  const { outcome, turns } = await room(repo, "--resume", "room-b08b6521", "Memory is tight.");
  expect([outcome, turns > 6]).toEqual(["consensus", true]);
});
