import { conversation } from "../support/conversation.ts";
import { folder, place, repository } from "../support/scratch.ts";
import { report, ruling } from "../support/words.ts";

export const CLAIM =
  "`lookup()` makes about 2x fewer probes on the bench's 200 and 4,000 keys, with the same answers. It isn't a floor: the gain was measured with string keys on one machine, and says nothing of memory.";
export const SOURCES = Array.from({ length: 24 }, (_, i) => `src/part${i + 1}.c`);

/** Counts probes, with noise from the pair's seed, so that a verdict depends on no timing. */
const BENCH = `awk -v n="$1" -v cost="$(cat cost.txt)" -v seed="$FOUR_POWERS_SEED" \\
  'BEGIN { srand(seed % 9973 + cost); print "probes=" int(n * cost * (1 + rand() / 4)) }'\n`;

/** A project with a task in most states, all written by the built hook and commands. */
export async function workedProject() {
  const files = { "bench.sh": BENCH, "cost.txt": "8\n", "pool.c": "1", "check.sh": "seq 3; echo 412 checks pass\n" };
  const repo = repository(files, `${folder()}/lookup`);
  const talk = conversation(repo);

  const kit = (...args) => repo.run("four-powers", args, { reject: true });
  const work = (task, goal, result, changes = {}) =>
    talk.ask("executor", `Task: ${task}\n${goal}`, report(result), () => {
      for (const [file, content] of Object.entries(changes)) repo.write(file, content);
    });
  const accept = async (task) => {
    await kit("accept", task);
    repo.commit(task);
  };

  await work("POOL_T1", "Reuse the parser's buffers.", "The pool is in.", { "pool.c": "2" });
  await talk.review("POOL_T1", "It holds.\nEstablished: Parsing allocates nothing after warm-up.\nVerdict: APPROVE");
  await accept("POOL_T1");
  await kit("overturn", "POOL_T1", "--reason", "The pool leaks a buffer on each parse error.");

  await work("SIMD_T1", "Try a vector scan.", "It is slower.");
  await kit("drop", "SIMD_T1", "--reason", "A vector scan was 12% slower, since most keys are short.");

  const sources = Object.fromEntries(SOURCES.map((path) => [path, "1"]));
  await work("CACHE_T10", "Split the table, which CACHE_T1 will need.", "It is split.", sources);
  await talk.review("CACHE_T10", "I ran it.\nB1: A NaN key is never found again.\nVerdict: REQUEST CHANGES");
  await talk.senior(
    "CACHE_T10",
    ruling("OVERTURN REVIEWER", "It doesn't apply: the **only** caller passes `strings`, as parse.c shows."),
  );
  await accept("CACHE_T10");

  await work("CACHE_T1", "Make the lookup faster.", "It is 41x faster.", { "cost.txt": "4\n" });
  await talk.review("CACHE_T1", "Not shown.\nB1: The baseline ran with a cold cache.\nVerdict: REQUEST CHANGES");
  await kit("run", "--task", "CACHE_T1", "--wait", "--", "sh", "check.sh");
  const measure = ["--metric", "probes=(\\d+)", "--each", "N=200,4000", "--", "sh", "bench.sh", "{N}"];
  await kit("compare", "--task", "CACHE_T1", "--wait", ...measure);
  await work("CACHE_T1", "Answer B1.", "Warm on both sides, it is 2x. The caller only passes on strings.");
  await talk.review(
    "CACHE_T1",
    `I reran it.\nB1: resolved. Both sides are warm in the comparison.\nEstablished: ${CLAIM}\nVerdict: APPROVE`,
  );
  await accept("CACHE_T1");

  await work("PORT_T1", "Port the solver to the GPU.", "It matches.", { "solver.cu": "1" });
  await talk.review("PORT_T1", "No.\nB1: The residual differs from the CPU's by 1e-3.\nVerdict: REQUEST CHANGES");
  await work("PORT_T1", "Answer B1.", "The sum is now pairwise.", { "solver.cu": "2" });
  await talk.review("PORT_T1", "Closer.\nB1: open. It still differs by 1e-6 on 16 threads.\nVerdict: REQUEST CHANGES");

  await work("IO_T1", "Map the index file.", "It loads in 3 ms.", { "io.c": "1" });
  await talk.review("IO_T1", "No.\nB1: The file was in the page cache.\nVerdict: REQUEST EVIDENCE");

  repo.write(SOURCES[2], "2");
  repo.commit("More work");
  await repo.run("log-event", ["--agent", "executor", "--type", "result", "--task", "CACHE_T1", "--from", "-"], {
    input: report("On second thoughts it is 90x."),
    reject: true,
  });
  return repo;
}

/** What a teammate or a CI job has: the committed files, and no archive. */
export function cloneOf(repo) {
  const clone = place(`${folder()}/lookup`);
  clone.git("clone", "-q", repo.dir, ".");
  return clone;
}
