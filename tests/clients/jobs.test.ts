import { expect, test } from "vitest";
import { gated } from "../jobs/support.ts";
import { bash, delegate, KIT, play } from "../support/play.ts";
import { repository } from "../support/scratch.ts";
import { APPROVE, report } from "../support/words.ts";

test("a job outlives Claude Code, and the next session finds it, waits for it and has it reviewed", async () => {
  const repo = repository({ "job.sh": `${gated("go", "echo finished; exit 3")[2]}\n` });
  await repo.kit("init", "--client", "claude");
  repo.commit("Install");
  await play(repo, [delegate("executor", "Task: T1\nGo.", [bash(`${KIT} run --task T1 -- sh job.sh`), report()])]);

  const wait = ({ latest }) => bash(`touch go; ${/node tools\/session\/wait-run.cjs --run [\w/-]+/.exec(latest)}`);
  const { seen, briefs } = await play(repo, [
    bash(`${KIT} status`),
    wait,
    delegate("reviewer", "Task: T1\nReview.", [APPROVE]),
  ]);
  expect(seen[0]).toMatch(/job-\w{6} \(T1\) is running/);
  expect(seen[1]).toMatch(/EXITED: job-\w{6} ended with exit status 3/);
  expect(briefs[0].all).toMatch(/job-\w{6} ended with exit status 3/);
});

test("a reviewer's experiments, in a copy or not, are kept, and their failure holds up no acceptance", async () => {
  const repo = repository({ "a.c": "0\n" });
  await repo.kit("init", "--client", "claude");
  repo.commit("Install");
  const harness = "mkdir -p workspace/s && echo 'echo cold: 5x; exit 1' >workspace/s/bench.sh && echo 1 >a.c";
  const experiment = `cd "$(${KIT} scratch)" && ${KIT} run --wait -- sh workspace/s/bench.sh`;

  const { seen } = await play(repo, [
    delegate("executor", "Task: T1\nGo.", [bash(harness), report()]),
    delegate("reviewer", "Task: T1\nReview.", [
      bash(`(${experiment})`),
      bash(`${KIT} run --wait --task T1 -- false`),
      APPROVE,
    ]),
    bash(`${KIT} accept T1`),
  ]);
  expect(seen[2]).toContain("T1 is accepted");
  expect(repo.entries().filter(({ type }) => type === "run-end")).toMatchObject([
    { task: "T1", data: { reviewer: true, tail: ["cold: 5x"] } },
    { task: "T1", data: { reviewer: true, status: 1 } },
  ]);
});
