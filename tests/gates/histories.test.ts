import * as fc from "fast-check";
import { expect, test } from "vitest";
import { conversation } from "../support/conversation.ts";
import { APPROVE, report } from "../support/words.ts";
import { addWorktree, scene, startJob, teammate } from "./support.ts";

/** Set FOUR_POWERS_HISTORIES to play more. */
const HISTORIES = Number(process.env.FOUR_POWERS_HISTORIES ?? 8);
const IDS = ["T1", "T2"];

/**
 * The model knows nothing of snapshots or commits. It keeps what each task's agents wrote, and what the reviewer saw:
 * those files. It also notes when the other task has since written to a worktree that they share.
 */
function stage(homes) {
  const base = {
    "four-powers.json": '{"protected": ["tolerance.txt"]}',
    "tolerance.txt": "0",
    "T1-0.py": "",
    "T2-0.py": "",
  };
  const { repo, talk, append } = scene(base);
  const mate = teammate(repo);
  const tasks = IDS.map((id, i) => {
    const side = homes[i] === "main" ? undefined : addWorktree(repo, `side-${id}`);
    return { id, side, home: homes[i], at: side ?? repo, wrote: new Set(), running: [] };
  });
  let counter = 0;
  return { repo, talk, append, mate, tasks, fresh: () => `${++counter}\n`.repeat(counter) };
}

const read = (at, file) => (at.exists(file) ? at.read(file) : undefined);

/** Only the tasks' files, so that the job's output stays untracked. */
function commit(at, ...flags) {
  const files = at.git("ls-files", "-com", "T?-*.py").split("\n");
  at.git("add", "--", ...files);
  at.git("commit", "-q", "--allow-empty", "-m", "Work", ...flags);
}

function pull(at, how) {
  if (how === "rebase") at.git("rebase", "-q", "--autostash", "mate/main");
  else at.git("merge", "-q", "--no-edit", "mate/main");
}

const MOVES = {
  async work({ talk, fresh }, task, n) {
    const inside = task.home === "inside" && task.at === task.side;
    const where = task.home === "named" && task.at === task.side ? `Work in ${task.side.dir}.` : "";
    const file = `${task.id}-${n % 3}.py`;
    await (inside ? conversation(task.side) : talk).ask("executor", `Task: ${task.id}\n${where}`, report(), () => {
      task.at.write(file, fresh());
      if (n % 2) commit(task.at);
    });
    task.wrote.add(file);
    task.seen = undefined;
  },

  async review({ talk, append }, task) {
    await talk.ask("reviewer", `Task: ${task.id}`, APPROVE, () => append("metrics.csv", "1\n"));
    task.seen = new Map([...task.wrote].map((file) => [file, read(task.at, file)]));
    task.failed = false;
    task.neighbourMoved = false;
  },

  edit({ fresh }, task, n) {
    const files = [...task.wrote];
    task.at.write(files[n % files.length], fresh());
  },

  undo(_, task) {
    for (const [file, content] of task.seen ?? []) task.at.write(file, content);
  },

  commit: (_, task) => commit(task.at),

  amend(_, task) {
    commit(task.at);
    commit(task.at, "--amend");
  },

  pull({ mate, fresh }, task, n) {
    mate.push({ "tolerance.txt": fresh(), "other.py": fresh() });
    pull(task.at, n % 2 ? "rebase" : "merge");
  },

  land({ repo, mate }, task, n) {
    if (task.at === repo) return;
    commit(task.side);
    commit(repo);
    mate.push({});
    pull(repo, "merge");
    repo.git("merge", "-q", "--no-edit", ...(n % 2 ? ["--squash"] : []), `side-${task.id}`);
    if (n % 2) commit(repo);
    if (n % 3 === 0) repo.git("worktree", "remove", "--force", task.side.dir);
    task.at = repo;
  },

  async startJob({ repo }, task) {
    const job = await startJob(repo, "--task", task.id);
    task.running.push(async (n) => {
      await job.end(n % 2);
      task.failed ||= n % 2 === 1;
    });
  },

  async startAgent({ talk }, task, n) {
    const agent = await talk.start(n % 2 ? "executor" : "general-purpose", `Task: ${task.id}`);
    task.seen = undefined;
    task.running.push(async () => {
      await agent.reply(report());
      task.seen = undefined;
    });
  },

  finish: (_, task, n) => task.running.shift()?.(n),
};

/** True if `accept` must pass, false if it must refuse. Where the other task's edits may be covered too, either is right. */
function verdictOf(task) {
  const { seen, running, failed, at, neighbourMoved } = task;
  if (!seen || failed || running.length > 0) return false;
  if ([...seen].some(([file, content]) => read(at, file) !== content)) return false;
  return neighbourMoved ? undefined : true;
}

const kind = fc.constantFrom(
  ...["work", "review", "review", "review", "edit", "undo", "commit", "amend", "pull", "pull", "land", "land"],
  ...["startJob", "startAgent", "finish", "finish"],
);
const history = fc.record({
  homes: fc.tuple(fc.constantFrom("main", "named", "inside"), fc.constantFrom("main", "named", "inside")),
  moves: fc.array(fc.tuple(kind, fc.nat(1), fc.nat(5)), { minLength: 12, maxLength: 12 }),
});
const histories = await fc.sample(fc.noBias(history), { seed: 13, numRuns: HISTORIES });
const tally = { true: 0, false: 0, undefined: 0 };

test.each(histories.map((each, i) => [i, each]))(
  "random history %i: accept agrees with the model",
  async (_, { homes, moves }) => {
    const world = stage(homes);
    const { repo, tasks } = world;
    repo.write("metrics.csv", "1\n");
    await startJob(repo);

    const opening = tasks.map((_, i) => ["work", i, i]);
    const reviews = tasks.map((_, i) => ["review", i, 0]);
    const played = [homes.join(" and ")];
    for (const [name, i, n] of [...opening, ...reviews, ...moves]) {
      const task = tasks[i];
      const other = tasks[1 - i];
      await MOVES[name](world, task, n);
      played.push(`${name} ${task.id} ${n}`);

      const sharesPlace = task.at === repo && (other.at === repo || other.home === "named" || other.sawMain);
      if (name === "startAgent") task.sawMain = true;
      if (["work", "edit", "undo"].includes(name) && sharesPlace) other.neighbourMoved = true;
      if (played.length <= 4) continue;

      const shown = JSON.parse((await repo.kit("status", "--json")).stdout).tasks;
      for (const each of tasks) {
        const view = shown.find(({ id }) => id === each.id);
        const verdict = verdictOf(each);
        tally[`${verdict}`]++;
        if (verdict !== undefined)
          expect(view.state === "approved", `${played.join(", ")}\n${JSON.stringify(view)}`).toBe(verdict);
      }
    }

    for (const task of tasks.filter((each) => verdictOf(each) !== undefined)) {
      const { exitCode, stderr } = await repo.kit("accept", task.id);
      expect(exitCode === 0, `${played.join(", ")}\n${stderr}`).toBe(verdictOf(task));
    }
  },
);

test("those histories demand many acceptances and many refusals, and seldom allow both", () => {
  expect(Math.min(tally.true, tally.false)).toBeGreaterThan(4 * HISTORIES);
  expect(tally.undefined).toBeLessThan(tally.true);
});
