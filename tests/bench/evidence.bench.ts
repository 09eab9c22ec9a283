import { shellQuote } from "../../tools/platform/text.ts";
import { conversation } from "../support/conversation.ts";
import { repository } from "../support/scratch.ts";
import { APPROVE, report as executorReport } from "../support/words.ts";
import { againstNode, built, median, report, reportRatio, timeOnce } from "./measure.ts";

/** Its metric is fixed, so a comparison ends after the fewest pairs, and the kit's own work is all that is left. */
const COMPARE = ["compare", "--wait", "--metric", "cost (\\d+)", "--", "cat", "cost.txt"];

/** The commands that make and repeat evidence, in a small and a large repository. */
export default async function evidence() {
  await measure(200, 7);
  await measure(20_000, 3);
}

async function measure(files, runs) {
  const sources = Array.from({ length: files }, (_, i) => [`src/${i % 200}/${i}.c`, `int f${i};\n`.repeat(200)]);
  const repo = repository({ ...Object.fromEntries(sources), "cost.txt": "cost 2\n" });
  const talk = conversation(repo);
  const kit = (...args) => built("four-powers", ...args);
  const time = async (name, next) => reportRatio(`  ${name}`, await againstNode(repo, next, runs));

  const byHand = 'for side in a b; do git worktree add -q --detach "$TMPDIR/$side"; done';
  const cleanUp = 'for side in a b; do git worktree remove "$TMPDIR/$side"; done';
  const worktrees = median(Array.from({ length: runs }, () => timeOnce(repo, ["sh", "-c", `${byHand}; ${cleanUp}`])));
  console.log(`${files} files; adding and removing two git worktrees takes ${worktrees.toFixed(0)} ms`);

  const executor = await talk.start("executor", "Task: COST_T1");
  repo.write("cost.txt", "cost 1\n");
  const comparing = await againstNode(repo, () => [kit(...COMPARE.toSpliced(1, 0, "--task", "COST_T1"))], runs);
  reportRatio("  compare --wait", comparing);
  report("  compare --wait, against those worktrees", comparing.ms / worktrees);
  await time("run --wait", () => [kit("run", "--task", "COST_T1", "--wait", "--", "cat", "cost.txt")]);

  await executor.reply(executorReport());
  await talk.review("COST_T1", APPROVE);
  report("  accept, with that evidence", timeOnce(repo, kit("accept", "COST_T1")), { unit: "ms" });
  repo.commit();

  await time("recheck of a comparison and a run", () => [kit("recheck", "COST_T1", "--yes")]);
  await time("scratch", () => [kit("scratch")]);
  await time("gone", (i) => talk.start("executor", `Task: LOST_T${i}`).then(() => [kit("gone", `LOST_T${i}`)]));
  await time("vouch, at a terminal", (i) => {
    repo.write("cost.txt", `cost ${i + 3}\n`);
    const line = kit("vouch", "cost.txt", "--reason", "A typo").map(shellQuote).join(" ");
    return [["script", "-qec", line, "/dev/null"]];
  });
}
