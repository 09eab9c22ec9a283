import { append } from "../../tools/core/archive/append.ts";
import { sessionNamed } from "../../tools/core/archive/session.ts";
import { readReview } from "../../tools/core/protocol/review.ts";
import { findProject } from "../../tools/platform/project.ts";
import { report, ruling } from "../support/words.ts";

const MINUTE = 60_000;
/** 1,000 in all. */
export const TOKENS = { input: 100, output: 50, cacheRead: 800, cacheWrite: 50 };

/**
 * Composes a history with chosen times and models, which the hooks cannot give. Each prompt comes a minute after the
 * entry before it, and its reply ten minutes later.
 */
export function history() {
  const written = [];
  let clock = Date.UTC(2026, 2, 2, 9);
  let session = "2026-03-02_first";
  let models = { executor: "small", reviewer: "large", "senior-reviewer": "largest" };

  function add(fields, text, minutes = 1) {
    clock += minutes * MINUTE;
    const entry = { origin: "hook", ...fields, time: new Date(clock).toISOString(), session, seq: written.length + 1 };
    written.push({ entry, text });
    return entry;
  }

  function task(id, goal = "Make it faster.") {
    let blockers = 0;
    const scope = (moved = []) => ({ worktree: ".", files: {}, protected: moved });
    function ask(agent, text, fields = {}, { escalate, prompt = goal } = {}) {
      const shared = { task: id, thread: `thread-${written.length}` };
      const asked = { agent: "orchestrator", type: "delegation", to: agent, escalate, ...shared };
      const { time } = add(asked, `Task: ${id}\n${prompt}`);
      const { verdict, objections, established } = agent === "executor" ? {} : readReview(text, agent);
      const reply = verdict ? { type: "review", verdict, objections, established, scope: scope() } : { type: "result" };
      add({ agent, ...reply, ...shared, began: time, model: models[agent], tokens: TOKENS, ...fields }, text, 10);
      return moves;
    }
    const review = (text, fields) => ask("reviewer", text, fields, { prompt: "Try to falsify the claim." });
    const answered = () => Array.from({ length: blockers }, (_, i) => `B${i + 1}: resolved.\n`).join("");
    const request = (verdict) => (text) =>
      review(`I tried it.\n${answered()}B${++blockers}: ${text ?? "It is not shown."}\nVerdict: ${verdict}`);
    const close = (type) => (summary) => {
      add(
        { agent: type === "waive" ? "user" : "orchestrator", type, origin: "manual", task: id, summary },
        summary ?? "",
      );
      return moves;
    };
    const moves = {
      work: (result, fields) => ask("executor", report(result), fields),
      review,
      approve: (fields) => review(`The claim holds.\n${answered()}Verdict: APPROVE`, fields),
      /** Approves work that changed a protected file. */
      approveProtected: () => moves.approve({ scope: { ...scope(["golden"]), files: { golden: "1" } } }),
      block: request("REQUEST CHANGES"),
      doubt: request("REQUEST EVIDENCE"),
      senior: (verdict, escalate = "we disagree", fields = {}) =>
        ask("senior-reviewer", ruling(verdict), fields, { escalate: escalate || undefined, prompt: "Settle it." }),
      run(command, ok = true, ending = { task: id }) {
        const data = { id: `run-${written.length}`, task: id };
        const ended = `${data.id} ended with exit status ${Number(!ok)}`;
        add({ agent: "run", type: "run", task: id, data }, `${data.id}: ${command}`);
        add({ agent: "run", type: "run-end", ...ending, data: { ...data, ok } }, ended, 20);
        return moves;
      },
      accept: close("accept"),
      waive: close("waive"),
      drop: close("drop"),
      overturn: close("overturn"),
    };
    return moves;
  }

  return {
    add,
    task,
    use(changed) {
      models = { ...models, ...changed };
    },
    /** Starts a new session at this time. */
    at(time, name) {
      clock = Date.parse(time);
      session = `${time.slice(0, 10)}_${name}`;
    },
    entries: () => written.map(({ entry }) => entry),
    /** Archives it with the product's own writer, under a clock that reads each entry's time. */
    write(repo) {
      const project = findProject(repo.dir);
      const now = Date.now;
      try {
        for (const { entry, text } of written) {
          const { session: name, seq: _, time, ...fields } = entry;
          Date.now = () => Date.parse(time);
          append(sessionNamed(project, name), fields, text);
        }
      } finally {
        Date.now = now;
      }
      return repo;
    },
  };
}

export function times(count, make) {
  for (let i = 1; i <= count; i++) make(i);
}
