import { runClaude } from "./clients.ts";
import { addCodexConfig, codexEnv, trustFolder, trustHooks } from "./codex.ts";
import { copilotEnv } from "./copilot.ts";
import { call, say, scriptedModel } from "./model.ts";
import { opencodeEnv } from "./opencode.ts";
import { withSystemMessages } from "./relay.ts";
import { freeformCall, responsesModel, scramble, toolCall } from "./responses.ts";
import { repository } from "./scratch.ts";

/**
 * One play for every client. A stage turns each move into that client's tool calls: a list of steps, each an answer of
 * the scripted model or a function from its request to one.
 */
const claude = {
  client: "claude",
  serve: async (script) => withSystemMessages(await scriptedModel(script)),
  isLead: ({ tools }) => tools.includes("Agent"),
  shell: (command) => call("Bash", { command }),
  edit: (file_path, content) => call("Write", { file_path, content }),
  delegate: (subagent_type, prompt, name, input) => [
    call("Agent", { description: name, name, subagent_type, prompt, run_in_background: false, ...input }),
  ],
  followUp: (to, message) => [call("SendMessage", { to, summary: "Again", message })],
  run: (repo, model) => runClaude(repo, model, "go", ["--allowedTools", "Bash,Write,Edit"]),
};

const script = (tool, input) => freeformCall("exec", `text(await tools.${tool}(${JSON.stringify(input)}))`);
const addFile = (path, content) =>
  `*** Begin Patch\n*** Add File: ${path}\n+${content.replaceAll("\n", "\n+")}\n*** End Patch`;

const codex = (version) => ({
  client: "codex",
  serve: responsesModel,
  isLead: () => true,
  shell: (cmd) => script("exec_command", { cmd, yield_time_ms: 30_000 }),
  edit: (path, content) => script("apply_patch", addFile(path, content)),
  async run(repo, model, { config = "", cwd = repo.dir } = {}) {
    const env = codexEnv(repo, model, version);
    trustFolder(repo);
    addCodexConfig(repo, config);
    await trustHooks(repo, env);
    return repo.exec("codex", ["exec", "--sandbox", "workspace-write", "go"], { env, cwd, timeout: 110_000 });
  },
});

export const lastAgent = ({ all }) => [...all.matchAll(/"agent_id":"([^"]+)/g)].at(-1)?.[1];
const waitV1 = (request) =>
  /blocked by/.test(request.latest)
    ? script("exec_command", { cmd: "true" })
    : script("multi_agent_v1__wait_agent", { targets: [lastAgent(request)] });

const codexV1 = {
  ...codex("v1"),
  script,
  delegate: (agent_type, message, _name, input) => [
    script("multi_agent_v1__spawn_agent", { agent_type, message, ...input }),
    waitV1,
  ],
  followUp: (_name, message) => [
    (request) => script("multi_agent_v1__send_input", { target: lastAgent(request), message }),
    waitV1,
  ],
};

export const collaborate = (tool, input) => toolCall(tool, input, "collaboration");

/** The orchestrator does as the start briefing says: the prompt goes into a file, and the message is a cover note. */
const byBrief = (name, prompt, tool, input) => [
  ({ all }) =>
    script(
      "apply_patch",
      addFile(/for a role to (.+?<task_name>\.md)/.exec(all)[1].replace("<task_name>", name), prompt),
    ),
  ({ all }) => collaborate(tool, { ...input, message: scramble(/only this message: "(.+?)"/.exec(all)[1]) }),
  ({ latest }) => (/blocked by/.test(latest) ? script("exec_command", { cmd: "true" }) : collaborate("wait_agent", {})),
];

const codexV2 = {
  ...codex("v2"),
  delegate: (agent_type, prompt, name, input) =>
    byBrief(name, prompt, "spawn_agent", { agent_type, task_name: name, ...input }),
  followUp: (target, prompt) => byBrief(target, prompt, "followup_task", { target }),
};

const opencode = {
  client: "opencode",
  serve: scriptedModel,
  isLead: ({ tools }) => tools.includes("task"),
  shell: (command, input) => call("bash", { command, description: "Run", ...input }),
  edit: (filePath, content) => call("write", { filePath, content }),
  delegate: (subagent_type, prompt, description, input) => [
    call("task", { description, subagent_type, prompt, ...input }),
  ],
  followUp: (description, prompt, subagent_type) => [
    ({ all }) => call("task", { description, subagent_type, prompt, task_id: all.match(/ses_\w+/g).at(-1) }),
  ],
  run: (repo, model, { env, config, args = ["go"], cwd = repo.dir } = {}) =>
    repo.exec("opencode", ["run", ...args], {
      env: { ...opencodeEnv(repo, model, config), ...env },
      cwd,
      timeout: 110_000,
    }),
};

const backgroundAgent = ({ all }) => [...all.matchAll(/agent_id: ([\w-]+)/g)].at(-1)?.[1];
const readAgent = (request) => call("read_agent", { agent_id: backgroundAgent(request), wait: true });

const copilot = {
  client: "copilot",
  serve: scriptedModel,
  isLead: ({ tools }) => tools.includes("task"),
  shell: (command) => call("bash", { command, description: "Run" }),
  edit:
    (path, file_text) =>
    ({ all }) =>
      call("create", { path: `${/Current working directory: (.+)/.exec(all)[1]}/${path}`, file_text }),
  delegate(agent_type, prompt, name, input = {}) {
    const start = call("task", { agent_type, prompt, name, description: name, ...input });
    return input.mode === "background" ? [start, readAgent] : [start];
  },
  followUp: (_name, message) => [
    (request) => call("write_agent", { agent_id: backgroundAgent(request), message }),
    readAgent,
  ],
  /** Only an agent in the background can be continued. */
  continuable: { mode: "background" },
  run: (repo, model) =>
    repo.exec("copilot", ["-p", "go", "--allow-all-tools", "--allow-all-paths"], {
      env: copilotEnv(repo, model),
      timeout: 110_000,
    }),
};

export const STAGES = {
  "Claude Code": claude,
  "Codex v1": codexV1,
  "Codex v2": codexV2,
  OpenCode: opencode,
  "Copilot CLI": copilot,
};

export async function projectFor({ client }, files = { "src/a.c": "1\n" }, dir = undefined) {
  const repo = repository(files, dir);
  const { exitCode, stderr } = await repo.kit("init", "--client", client);
  if (exitCode !== 0) throw new Error(stderr);
  repo.commit("Install");
  return repo;
}

/**
 * Runs a real client through the moves that `write` returns. `told[i]` is all that the orchestrator was told after move
 * i, and `heard[name]` holds each request of that subagent.
 */
export async function perform(stage, repo, write, options = {}) {
  const parts = new Map();
  const heard = {};
  let last = {};
  /** A mark in the prompt lets the scripted model tell a subagent's requests from the orchestrator's. */
  const part = (role, answers) => {
    last = { role, name: `${role.replace("-", "_")}_${parts.size + 1}`, answers: [...answers] };
    parts.set(last.name, last);
    heard[last.name] = [];
    return `(part ${last.name})`;
  };
  const moves = write({
    ...stage,
    part,
    delegate: (role, prompt, answers = [], input = {}) =>
      stage.delegate(role, `${prompt}\n${part(role, answers)}`, last.name, input),
    /** To the subagent of the last delegation, which takes its further answers from that delegation's list. */
    followUp: (prompt) => stage.followUp(last.name, prompt, last.role),
  });
  const steps = moves.flatMap((move, i) => [move].flat().map((step) => ({ step, i })));
  const told = [...moves.map(() => ""), ""];
  let taken = 0;
  const answer = (step, request) =>
    typeof step === "function" ? step(request) : typeof step === "string" ? say(step) : step;
  const model = await stage.serve((request) => {
    const own = request.all.includes("Four Powers. This session")
      ? undefined
      : parts.get(/\(part (\w+)\)/.exec(request.all)?.[1]);
    if (own) {
      heard[own.name].push(request);
      if (/answer only: Ready\.$/.test(request.latest) && !/new brief/.test(request.latest)) return say("Ready.");
      return answer(own.answers.length > 1 ? own.answers.shift() : own.answers[0], request);
    }
    if (!stage.isLead(request)) return say("A scripted session");
    if (taken > 0) told[steps[taken - 1]?.i ?? moves.length] += `${request.latest}\n`;
    return answer(steps[taken++]?.step ?? "Finished.", request);
  });
  try {
    const { exitCode, stdout, stderr } = await stage.run(repo, model, options);
    if (exitCode !== 0) throw new Error(`${stage.client} exited ${exitCode}: ${stdout}${stderr}`);
    return { told, heard, requests: model.requests };
  } finally {
    await model.stop();
  }
}
