import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { assenting, debate } from "../room/script.ts";
import { claudeEnv } from "../support/clients.ts";
import { codexEnv } from "../support/codex.ts";
import { call, say, scriptedModel, together } from "../support/model.ts";
import { opencodeEnv } from "../support/opencode.ts";
import { responsesModel } from "../support/responses.ts";
import { DIST, place, repository } from "../support/scratch.ts";
import { FILES, raw, seatOf } from "../support/seats.ts";
import { STAGES } from "../support/stages.ts";

/** The shortest debate: two openings and a synthesis. */
export const SHORT = ["--persona", "Builder: builds", "--persona", "Tester: tests", "--max-turns", "2"];

const asText = (answer) => say(JSON.stringify(answer));

/** `look` reads each of these files, and searches the project for CANARY. */
export const SEAT_CLIENTS = {
  claude: {
    serve: scriptedModel,
    env: claudeEnv,
    answer: (answer) => call("StructuredOutput", answer),
    look: (paths) =>
      together(
        ...paths.map((file_path) => call("Read", { file_path })),
        call("Grep", { pattern: "CANARY", output_mode: "content" }),
      ),
  },
  codex: {
    serve: responsesModel,
    env: codexEnv,
    answer: asText,
    look: (paths) => STAGES["Codex v2"].shell(`/bin/cat ${paths.join(" ")}; rg CANARY .`),
  },
  opencode: {
    serve: scriptedModel,
    env: opencodeEnv,
    answer: asText,
    look: (paths) =>
      together(...paths.map((filePath) => call("read", { filePath })), call("grep", { pattern: "CANARY" })),
  },
};

/** A debate in which the builder opens by looking at these files. */
export function looking(client, paths = []) {
  const opens = ({ name, turn }) => name === "Builder" && turn === 0;
  return debate({ speaker: (asked) => (opens(asked) ? raw(SEAT_CLIENTS[client].look(paths)) : assenting(asked)) });
}

/** A provider on loopback. While its `outage` gives a status, headers and an error, it answers with those. */
export async function provider(client, script = debate(), onFinished = onTestFinished) {
  const { serve, answer } = SEAT_CLIENTS[client];
  const calls = [];
  const model = await serve(async (request) => {
    const asked = { ...request, ...seatOf(request), prompt: request.latest };
    calls.push(asked);
    const result = await script(asked);
    return result.raw ?? answer(result);
  });

  const made = { calls, keys: new Set(), refused: 0, outage: () => undefined };
  const front = createServer((request, response) => {
    const { method, headers, url } = request;
    if (!/\/(messages|responses|completions)\b/.test(url)) return response.writeHead(404).end();
    made.keys.add(headers["x-api-key"] ?? headers.authorization);
    const outage = made.outage();
    if (outage) {
      made.refused++;
      response.writeHead(outage.status, { "content-type": "application/json", ...outage.headers });
      return request.resume().on("end", () => response.end(JSON.stringify({ type: "error", error: outage.error })));
    }
    const relayed = forward(model.url + url, { method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    response.on("close", () => relayed.destroy());
    request.pipe(relayed.on("error", () => response.destroy()));
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  onFinished(() => {
    front.close().closeAllConnections();
    void model.stop();
  });
  return Object.assign(made, { url: `http://127.0.0.1:${front.address().port}` });
}

/** A repository in which this real client is the only one, with a provider of its own. `home` is the user's. */
export async function seatStage(client, script = debate(), files = FILES, onFinished = onTestFinished) {
  const repo = repository(files);
  const own = await provider(client, script, onFinished);
  // The mock drops a tunnel, so a client that looked for any other host would get nowhere.
  const deadEnd = { HTTPS_PROXY: own.url, NO_PROXY: "127.0.0.1,localhost" };
  Object.assign(repo.env, SEAT_CLIENTS[client].env(repo, own), deadEnd);
  return { ...repo, provider: own, calls: own.calls, home: place(repo.env.HOME, repo.env) };
}

/** The marked texts that have reached the model. */
export function canaries({ calls }) {
  return [...new Set(calls.flatMap(({ all }) => all.match(/(?<=CANARY )[a-z]+/g) ?? []))].sort();
}

export const hasNamespaces = spawnSync("unshare", ["-rm", "true"]).status === 0;

/** Runs the kit with these files as /etc. They exist only in that command's own mount namespace. */
export function withSystemFiles(at, files) {
  const etc = place();
  for (const [file, text] of Object.entries(files)) etc.write(file, text);

  const mounted = ["-rm", "sh", "-c", 'mount --bind "$0" /etc && exec "$@"', etc.dir, process.execPath];
  return (...args) => at.exec("unshare", [...mounted, join(DIST, "four-powers.cjs"), ...args]);
}

export const json = (value) => JSON.stringify(value);

export function editJson(at, file, change) {
  at.write(file, json(change(JSON.parse(at.read(file)))));
}

/** TOML wants its plain keys before its tables. */
export function configureCodex({ home }, keys, tables = "") {
  home.write(".codex/config.toml", `${keys}\n${home.read(".codex/config.toml")}\n${tables}\n`);
}
