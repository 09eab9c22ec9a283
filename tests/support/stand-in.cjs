#!/usr/bin/env node
// Speaks Claude Code's stream protocol, and asks the test what to say. It starts quickly and can be made to misbehave.
const { spawn } = require("node:child_process");
const { request } = require("node:http");
const { createInterface } = require("node:readline");

const flags = Object.fromEntries(process.argv.slice(2).map((flag) => flag.slice(2).split(/=(.*)/s)));
const emit = (event) => process.stdout.write(`${JSON.stringify(event)}\n`);
const prompts = [];
let paid = 0;

require("node:fs").appendFileSync(process.env.STAND_IN_PIDS, `${process.pid}\n`);

function act({ answer, cost = 0.01, result, silence, crash, stubborn }) {
  if (crash) {
    process.stderr.write(crash);
    process.exit(3);
  }
  if (stubborn) {
    process.on("SIGTERM", () => {});
    setInterval(() => {}, 1000);
    const helper = spawn(process.execPath, ["-e", "process.on('SIGTERM', () => {}); setTimeout(() => {}, 60000)"]);
    require("node:fs").appendFileSync(process.env.STAND_IN_PIDS, `${helper.pid}\n`);
  }
  if (silence === "at once") return;
  emit({ type: "system", model: flags.model });
  if (silence === "chatter") return setInterval(() => emit({ type: "stream_event" }), 50);
  if (silence) return;
  paid += cost;
  const usage = { input_tokens: 1000, output_tokens: 50 };
  emit({ type: "result", subtype: "success", structured_output: answer, total_cost_usd: paid, usage, ...result });
}

createInterface({ input: process.stdin }).on("line", (line) => {
  prompts.push(JSON.parse(line).message.content);
  request(process.env.STAND_IN_URL, { method: "POST", agent: false }, async (response) => {
    act(await require("node:stream/consumers").json(response));
  })
    .on("error", () => process.exit(1))
    .end(JSON.stringify({ pid: process.pid, flags, prompts }));
});
