import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { change } from "./support.ts";

// Only .ci/slurm sets this, so the test never reaches a cluster that the machine belongs to.
const CONF = process.env.FOUR_POWERS_TEST_SLURM;

test.runIf(CONF)("on a real Slurm, both sides are built and measured in one allocation", async () => {
  const repo = change({ "score.txt": "8" }, { "score.txt": "4" });
  repo.env.SLURM_CONF = CONF;
  const options = ["--setup", "echo $SLURM_JOB_ID >job.txt", "--check", "cat job.txt", "--metric", "\\d+"];
  const { row, folder } = await repo.compare(
    "--task",
    "T1",
    "--slurm",
    "--time=5",
    ...options,
    "--",
    "cat",
    "score.txt",
  );
  expect(row).toMatchObject({ verdict: "better", ratio: 2, compared: "check" });

  const [start, end] = repo.entries();
  expect(start.data.slurm.options).toEqual(["--time=5"]);
  expect(end.data).toMatchObject({ ok: true, result: { comparisons: [{ samples: row.samples }] } });
  expect(readdirSync(folder).filter((name) => name.includes("compare"))).toEqual([]);
});
