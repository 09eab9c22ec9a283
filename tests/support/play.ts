import { runClaude } from "./clients.ts";
import { call, say, scriptedModel } from "./model.ts";
import { withSystemMessages } from "./relay.ts";
import { repository } from "./scratch.ts";

export const KIT = "node tools/session/four-powers.cjs";

/** A repository with the kit installed for Claude Code, and committed. */
export async function installed(files) {
  const repo = repository(files);
  await repo.run("four-powers", ["init", "--client", "claude"], { reject: true });
  repo.commit("Install");
  return repo;
}

export const bash = (command) => call("Bash", { command });

/**
 * A delegation, with what its subagent then answers, turn by turn. The last answer repeats. A mark in the prompt lets
 * the scripted model tell the subagent's requests from all others.
 */
export function delegate(role, prompt, answers = [], input = {}) {
  const mark = `(call ${++marks})`;
  parts.set(
    mark,
    answers.map((answer) => (typeof answer === "string" ? say(answer) : answer)),
  );
  return call("Agent", {
    description: role,
    subagent_type: role,
    prompt: `${prompt}\n${mark}`,
    run_in_background: false,
    ...input,
  });
}

let marks = 0;
const parts = new Map();

/** The scripted model's side of a play: the orchestrator takes `steps` in order. A step may be a function. */
export async function cast(steps) {
  const seen = [];
  const briefs = [];
  const model = await scriptedModel((request) => {
    const first = JSON.stringify(request.messages.find(({ role }) => role === "user").content);
    const answers = parts.get(/\(call \d+\)/.exec(first)?.[0]);
    if (answers) {
      briefs.push(request);
      const answer = answers[Math.min(request.turn, answers.length - 1)];
      return typeof answer === "function" ? answer(request) : answer;
    }
    if (!request.tools.includes("Agent")) return say("A scripted session");
    if (request.turn > 0) seen[request.turn - 1] = request.latest;
    const step = steps[request.turn] ?? say("Finished.");
    return typeof step === "function" ? step(request) : step;
  });
  return { model: await withSystemMessages(model), seen, briefs };
}

/** Runs the real Claude Code through a play. `seen[i]` is what the orchestrator was told after step i. */
export async function play(repo, steps, args = []) {
  const { model, seen, briefs } = await cast(steps);
  try {
    const result = await runClaude(repo, model, "go", ["--allowedTools", "Bash,Write,Edit", ...args]);
    if (result.exitCode !== 0)
      throw new Error(`Claude Code exited ${result.exitCode}: ${result.stdout}${result.stderr}`);
    return { seen, briefs, requests: model.requests };
  } finally {
    await model.stop();
  }
}
