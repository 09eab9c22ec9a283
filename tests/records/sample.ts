const at = (minute) => `2027-01-05T10:${String(minute).padStart(2, "0")}:00.000Z`;
const scope = (files) => ({ worktree: ".", files, protected: [] });

/** The data of a made-up task that was blocked once and then accepted. With `blocked`, it stops at the block. */
export function sampleRecord({
  id = "CACHE_T1",
  blocked = false,
  files = { "src/cache.c": `100644:${"5e".repeat(20)}` },
  ...words
} = {}) {
  const {
    blocker = "The baseline ran with a cold cache.\n\nSwap the order of the runs, and time *both* again.",
    claim = "The lookup is about 5x faster on the production trace, and that is not a floor.",
    output = "warm-up done\nmedian 4.1 ms\n",
    script = "#!/bin/sh\n./bench --trace <project>/data/trace.bin\n",
  } = words;

  const prompt = { agent: "orchestrator", type: "delegation", origin: "hook", to: "executor" };
  const result = { agent: "executor", type: "result", origin: "hook", model: "scripted-small" };
  const review = { agent: "reviewer", type: "review", origin: "hook", model: "scripted-large" };
  const run = { agent: "run", origin: "hook" };
  const objection = { id: "B1", status: "new", text: blocker };
  const answer = { id: "B1", status: "resolved", text: "resolved. Both sides are warm in the new log." };

  const steps = [
    prompt,
    result,
    {
      ...review,
      verdict: "REQUEST CHANGES",
      began: at(1),
      objections: [objection],
      scope: scope(blocked ? files : {}),
    },
    prompt,
    { ...run, type: "run", data: { id: "time-1" } },
    { ...run, type: "run-end", data: { id: "time-1", ok: true, status: 0, text: "exit status 0", time: at(5) } },
    result,
    { ...review, verdict: "APPROVE", began: at(6), objections: [answer], established: [claim], scope: scope(files) },
    { agent: "orchestrator", type: "accept", origin: "manual" },
  ].map((step, i) => ({ id: `${i + 1}`.repeat(10), time: at(i), ...step }));
  if (blocked) return { format: 1, id, steps: steps.slice(0, 3) };

  const scripts = [{ path: "workspace/bench/time.sh", executable: true, text: script }];
  const ended = { subfolder: ".", ok: true, status: 0, ending: "exit status 0" };
  return {
    format: 1,
    id,
    steps,
    evidence: [{ id: "time-1", command: ["workspace/bench/time.sh"], ...ended, output, scripts }],
  };
}
