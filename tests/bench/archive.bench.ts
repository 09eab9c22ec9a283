import { conversation } from "../support/conversation.ts";
import { repository } from "../support/scratch.ts";
import { BLOCK, report as executorReport, stateFile } from "../support/words.ts";
import { writeHistory } from "./history.ts";
import { againstNode, built, median, report, reportRatio, timeOnce } from "./measure.ts";

export default async function archive() {
  for (const [entries, limit] of [
    [0, 2.2],
    [10_000, 3.5],
  ]) {
    const repo = repository({ "reply.md": executorReport("It works. ".repeat(300)), "review.md": BLOCK });
    const [name = "2026-01-01_00000000-0000-4000-8000-000000000000"] = entries
      ? await writeHistory(repo, { entries, sessions: 1 })
      : [];
    const size = `${entries.toLocaleString("en")} entries in the log`;
    const log = (agent, type, file) => (i) => [
      built(
        "log-event",
        "--session",
        `workspace/${name}`,
        "--agent",
        agent,
        "--type",
        type,
        "--task",
        `T${i}`,
        "--from",
        file,
      ),
    ];
    reportRatio(`log-event, ${size}`, await againstNode(repo, log("executor", "result", "reply.md")), limit);
    reportRatio(
      "  a blocking review, with its record",
      await againstNode(repo, log("reviewer", "review", "review.md")),
      limit,
    );
    const talk = conversation(repo, {}, name.slice(11));
    const replying = async (i) => {
      const agent = await talk.start("executor", `Task: HOOK_T${i}`);
      return [
        built("four-powers", "hook", "claude"),
        { input: talk.payload("SubagentStop", agent.stopping(repo.read("reply.md"))) },
      ];
    };
    reportRatio(`archive hook, ${size}`, await againstNode(repo, replying), limit);
  }

  const facts = (count) =>
    Array.from(
      { length: count },
      (_, i) => `The **lookup** of \`key ${i}\` takes ${i} ms on the large input, by the median of 20 runs. [given]`,
    );
  const repo = repository({
    "usual.md": stateFile({ facts: facts(60) }),
    "full.md": stateFile({ facts: facts(240) }),
    "tenfold.md": stateFile({ facts: facts(2400) }),
  });
  for (const [file, lines, exitCode, limit] of [
    ["usual.md", 70, 0, 2.5],
    ["full.md", 250, 0, 2.5],
    ["tenfold.md", 2400, 1],
  ]) {
    reportRatio(
      `check-project-state, ${lines} lines`,
      await againstNode(repo, () => [built("check-project-state", file), { exitCode }]),
      limit,
    );
  }

  await repo.kit("init", "--client", "claude");
  repo.commit();
  const commit = (i, file, text, ...flags) => {
    repo.write(file, text);
    repo.git("add", file);
    return timeOnce(repo, ["git", "commit", "-qm", `Change ${i}`, ...flags]);
  };
  const added = (file, text) =>
    median(
      Array.from(
        { length: 15 },
        (_, i) => commit(i, file, text(2 * i)) - commit(i, file, text(2 * i + 1), "--no-verify"),
      ),
    );
  report("git hook, added to a commit of code", added("a.c", String), { unit: "ms" });
  report(
    "git hook, added to a commit of the state file",
    added("docs/notes/project_state.md", (i) => stateFile({ facts: facts(60 + i) })),
    { unit: "ms" },
  );
}
