import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { claudeEnv } from "./clients.ts";
import { call, scriptedModel } from "./model.ts";
import { folder, repository } from "./scratch.ts";

const JOBS = {
  casting: "You choose the speakers",
  speaker: "You are one speaker",
  moderator: "You moderate",
  synthesis: "You sum up",
  nominator: "You nominate",
  member: "You are one member",
  clerk: "You are the clerk",
};

export const FILES = { "src/cache.ts": "const cache = new Map();\nexport const get = (key) => cache.get(key);\n" };

/** What a script returns for anything but an answer: a response of the model, or an order to the stand-in client. */
export const raw = (response) => ({ raw: response });

/** Which seat a request came from. `job` is undefined for the user's own agent. */
export function seatOf({ system, all }) {
  const job = Object.keys(JOBS).find((name) => system.includes(JOBS[name]));
  return { job, name: /<persona name="([^"]+)"/.exec(all)?.[1] };
}

/** A repository in which the real Claude Code is the only client, and `script` its model. */
export async function realStage(script, files = FILES) {
  const repo = repository(files);
  const calls = [];
  const model = await scriptedModel(async (request) => {
    const answer = await serve(script, calls, { ...request, prompt: request.latest });
    return answer.raw ?? call("StructuredOutput", answer);
  });
  Object.assign(repo.env, claudeEnv(repo, model), { TMPDIR: folder() });
  return { ...repo, calls, model, stop: model.stop, temporary: () => leftIn(repo) };
}

/** The same with a stand-in for the client, for the rules that are ours alone. */
export async function stage(script, files = FILES) {
  const repo = repository(files);
  const calls = [];
  const server = createServer(async (request, response) => {
    const { pid, flags, prompts } = await json(request);
    const asked = { pid, flags, model: flags.model, system: flags["system-prompt"], turn: prompts.length - 1 };
    const answer = await serve(script, calls, { ...asked, prompt: prompts.at(-1), all: prompts.join("\n") });
    response.end(JSON.stringify(answer.raw ?? { answer }));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const bin = folder();
  symlinkSync(join(import.meta.dirname, "stand-in.cjs"), join(bin, "claude"));
  writeFileSync(join(bin, "pids"), "");
  Object.assign(repo.env, {
    PATH: `${bin}:${repo.env.PATH}`,
    TMPDIR: folder(),
    STAND_IN_URL: `http://127.0.0.1:${server.address().port}`,
    STAND_IN_PIDS: join(bin, "pids"),
  });
  const started = () => readFileSync(join(bin, "pids"), "utf8").split("\n").filter(Boolean);
  return { ...repo, bin, calls, started, running: () => started().filter(isRunning), temporary: () => leftIn(repo) };
}

/** Resolves for all its callers once `count` of them wait, which proves that they run at the same time. */
export function meeting(count) {
  const waiting = [];
  return () => new Promise((resolve) => waiting.push(resolve) >= count && waiting.map((release) => release()));
}

/** The longest chain of calls in which each began after the one before had ended. */
export function serialCalls(calls) {
  let count = 0;
  let free = Number.NEGATIVE_INFINITY;
  for (const { began, ended } of calls.toSorted((a, b) => a.ended - b.ended)) {
    if (began < free) continue;
    count++;
    free = ended;
  }
  return count;
}

async function serve(script, calls, request) {
  const asked = { ...request, ...seatOf(request), began: performance.now() };
  calls.push(asked);
  const answer = await script(asked);
  asked.ended = performance.now();
  return answer;
}

function leftIn({ env }) {
  return readdirSync(env.TMPDIR).filter((name) => name.startsWith("four-powers"));
}

function isRunning(pid) {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).trim().startsWith("Z");
  } catch {
    return false;
  }
}
