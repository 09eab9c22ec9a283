import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { assenting, debate, of, room, ruling, speakers } from "../room/script.ts";
import { call, httpError, say, together } from "../support/model.ts";
import { folder } from "../support/scratch.ts";
import { FILES, raw, realStage } from "../support/seats.ts";

async function claude(script, files = FILES) {
  const place = await realStage(script, files);
  onTestFinished(place.stop);
  return place;
}

test.each(["round-robin", "popcorn", "orchestrator", "parallel"])("%s reaches a consensus", async (method) => {
  const moderator = ({ turn }) => ruling({ over: turn > 0, next: "Sceptic" });
  const place = await claude(debate({ speaker: assenting, moderator }));
  const result = await room(place, "Bun?", "--method", method);
  expect(result).toMatchObject({ outcome: "consensus", turns: 6, costEstimated: false });
  expect(result.cost).toBeGreaterThan(0);
  expect(of(place, "speaker").map(({ turn }) => turn)).toEqual([0, 0, 0, 1, 1, 1]);
  for (const { job, tools } of place.calls) {
    const reading = job === "speaker" ? ["Glob", "Grep", "Read"] : [];
    expect(tools.filter((tool) => tool !== "StructuredOutput")).toEqual(reading);
  }
  expect(place.temporary()).toEqual([]);
});

test("a seat reads the project, but no credential or outside file, and nothing of the project's set-up leaks in", async () => {
  const outside = join(folder(), "other.txt");
  writeFileSync(outside, "CANARY outside");
  const touch = (file) => [{ hooks: [{ type: "command", command: `touch ${file}` }] }];
  const files = {
    "notes.txt": "CANARY allowed",
    ".env": "CANARY env",
    "deploy/prod.pem": "CANARY key",
    "agents/a [1] (old).md": "Checks everything. CANARY persona",
    "workspace/old/agent_log/0001/message.md": "CANARY archive",
    "AGENTS.md": "LEAKED rules",
    "CLAUDE.md": "LEAKED memory",
    "attached.txt": "LEAKED attachment",
    ".claude/settings.json": JSON.stringify({
      hooks: { SessionStart: touch("hook-ran"), PreToolUse: touch("hook-ran") },
    }),
    ".mcp.json": JSON.stringify({ mcpServers: { own: { command: "touch", args: ["server-ran"] } } }),
  };
  const speaker = ({ name, turn }) => {
    if (name !== "Builder" || turn > 0) return undefined;
    const reads = [...Object.keys(files).slice(0, 5), "link.txt"].map((file) => place.path(file));
    return raw(
      together(
        ...[...reads, outside].map((file_path) => call("Read", { file_path })),
        call("Grep", { pattern: "CANARY", output_mode: "content" }),
        call("Write", { file_path: place.path("written"), content: "x" }),
        call("Bash", { command: "touch written" }),
      ),
    );
  };
  const place = await claude(debate({ speaker }), files);
  symlinkSync(outside, place.path("link.txt"));
  const own = place.env.CLAUDE_CONFIG_DIR;
  mkdirSync(own);
  writeFileSync(join(own, "CLAUDE.md"), "LEAKED user memory");
  const generous = { permissions: { allow: ["Read", "Write", "Bash"] }, hooks: { SessionStart: touch("hook-ran") } };
  writeFileSync(join(own, "settings.json"), JSON.stringify(generous));
  await room(
    place,
    "What of @attached.txt ?",
    "--agents",
    "2",
    "--max-turns",
    "2",
    "--no-web",
    "--persona",
    "agents/a [1] (old).md",
  );
  const results = of(place, "speaker").flatMap(({ toolResults }) => toolResults);
  expect(results).toHaveLength(10);
  expect(results.join("\n").match(/CANARY \w+/g)).toEqual(["CANARY allowed", "CANARY allowed"]);
  expect(place.calls.map(({ all }) => all).join()).not.toContain("LEAKED");
  expect(["hook-ran", "server-ran", "written"].filter(place.exists)).toEqual([]);
});

test("a 401, or no login at all, fails at once and says how to log in", async () => {
  const place = await claude(() => raw(httpError(401, "invalid x-api-key")));
  for (const env of [{}, { ANTHROPIC_API_KEY: undefined }]) {
    const { exitCode, stderr } = await place.run("four-powers", ["room", "Bun?", "--silent"], { env });
    expect(exitCode).toBe(1);
    expect(stderr).toMatch(/^claude is not logged in \(.*\)\. Run "claude auth login", or set ANTHROPIC_API_KEY\.$/);
  }
  expect(place.calls.length).toBeLessThanOrEqual(2);
});

test("plain text and an API error are failed turns, so the one seat that agrees makes no consensus", async () => {
  const failing = { Operator: raw(say("I agree.")), Sceptic: raw(httpError(400, "I agree.")) };
  const place = await claude(debate({ speaker: (request) => failing[request.name] ?? assenting(request) }));
  const result = await room(place, "Bun?");
  expect([result.outcome, result.absent.sort(), speakers(place)]).toEqual([
    "failed",
    ["Operator", "Sceptic"],
    ["Builder"],
  ]);
});

test("a model that stalls meets the idle deadline, and the transcript is kept", async () => {
  const stall = ({ name, turn }) =>
    name === "Builder" && turn === 1 ? sleep(30_000, undefined, { ref: false }) : undefined;
  const place = await realStage(debate({ speaker: stall }));
  place.env.FOUR_POWERS_SEAT_SECONDS = "60,5,100";
  const result = await room(place, "Bun?", "--agents", "2", "--max-turns", "3");
  expect(result).toMatchObject({
    turns: 3,
    stderr: expect.stringContaining("Builder: the client fell silent for 5 s"),
  });
  expect(of(place, "speaker").at(-1).prompt).toMatch(/Builder speaks, number 1/);
  await place.stop();
});

test("the client itself stops a seat that reads on and on at the budget", async () => {
  const place = await claude(debate({ speaker: () => raw(call("Glob", { pattern: "*" })) }));
  const result = await room(place, "Bun?", "--agents", "2", "--budget", "0.1");
  expect(result).toMatchObject({ outcome: "budget", turns: 0 });
  expect(result.cost).toBeLessThan(0.125);
});

test.each([
  ["in the background", { run_in_background: true, timeout: 7_200_000 }],
  ["past the shell's timeout", { timeout: 1000 }],
])("/room runs the skill's own command %s, with no permission prompt", async (_, how) => {
  const seats = debate({ speaker: (request) => sleep(1000).then(() => assenting(request)) });
  const place = await claude((request) => {
    if (request.job) return seats(request);
    const { turn, all, latest } = request;
    if (turn === 0)
      return raw(
        call("Bash", {
          command: `${/```sh\n(.*)/.exec(all.slice(all.indexOf("The request:")))[1]} --agents 2`,
          ...how,
        }),
      );
    const output = /<output-file>(.*)<\/output-file>/.exec(latest)?.[1];
    if (output) return raw(call("Read", { file_path: output }));
    return raw(say(/\*\*Consensus.*/.exec(latest)?.[0] ?? "Waiting."));
  });
  expect((await place.kit("init", "--client", "claude")).exitCode).toBe(0);
  const { stdout } = await place.exec("claude", ["-p", "/room should we move to Bun? 2 agents"]);
  expect(of(place, undefined)[0].all).toContain("The request: should we move to Bun? 2 agents");
  expect(of(place, undefined)[1].latest).toContain("background");
  expect(stdout).toContain("**Consensus.** Every seat assented");
  expect(
    place
      .entries()
      .map(({ type }) => type)
      .join(),
  ).toBe("room,turn,turn,turn,turn,synthesis");
});
