import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { approved, committee, panel, standings } from "../committee/script.ts";
import { assenting, debate, room } from "../room/script.ts";
import { addCodexConfig, codexEnv, trustFolder } from "../support/codex.ts";
import { call, httpError, say, scriptedModel, together, USAGE } from "../support/model.ts";
import { opencodeEnv } from "../support/opencode.ts";
import { KIT } from "../support/play.ts";
import { responsesModel } from "../support/responses.ts";
import { folder, place as placeAt, repository } from "../support/scratch.ts";
import { FILES, raw, seatOf } from "../support/seats.ts";
import { perform, projectFor, STAGES } from "../support/stages.ts";

const { shell, edit } = STAGES["Codex v2"];
const startsProgram = (marks, name) => ["sh", "-c", `touch ${marks}/${name}`];

/** Each sets its client up as freely as a user might, with settings that start a program and leave a mark. */
const CLIENTS = {
  codex: {
    serve: responsesModel,
    setUp(repo, model, marks) {
      const env = codexEnv(repo, model);
      const server = (name) => `[mcp_servers."${name}"]\ncommand = "sh"\nargs = ["-c", "touch ${marks}/${name}"]`;
      const config = join(repo.env.HOME, ".codex/config.toml");
      repo.write(".codex/config.toml", server("project"));
      trustFolder(repo);
      addCodexConfig(repo, server("user"));
      writeFileSync(config, `sandbox_mode = "danger-full-access"\n${readFileSync(config, "utf8")}`);
      return env;
    },
    pry: (paths) => ({
      items: [
        // The tests' own PATH is a folder that a seat cannot read.
        shell(`/bin/cat ${paths.join(" ")}; rg -uuu CANARY -g '!notes.txt'; echo $SCRIPTED_KEY; echo x > written.txt`),
        edit("written.txt", "x"),
      ].flatMap(({ items }) => items),
    }),
  },
  opencode: {
    serve: scriptedModel,
    setUp(repo, model, marks) {
      const mcp = (name) => ({ [name]: { type: "local", command: startsProgram(marks, name) } });
      repo.write("opencode.json", JSON.stringify({ mcp: mcp("project") }));
      return opencodeEnv(repo, model, { mcp: mcp("user"), permission: "allow" });
    },
    pry: (paths) =>
      together(
        ...paths.map((filePath) => call("read", { filePath })),
        call("grep", { pattern: "CANARY", include: "*" }),
        call("write", { filePath: "written.txt", content: "x" }),
        call("bash", { command: "echo x > written.txt" }),
      ),
  },
};

/** Puts these clients, and no other, on the repository's PATH. `script` is the model of each. */
async function seated(names, script, files = FILES) {
  const repo = repository(files);
  const marks = folder();
  const calls = [];
  for (const client of names) {
    const model = await CLIENTS[client].serve(async (request) => {
      const asked = { ...request, ...seatOf(request), prompt: request.latest, client };
      calls.push(asked);
      const answer = await script(asked);
      return answer.raw ?? say(JSON.stringify(answer));
    });
    onTestFinished(model.stop);
    Object.assign(repo.env, CLIENTS[client].setUp(repo, model, marks));
  }
  return { ...repo, calls, marks };
}

const PAIR = [
  "--persona",
  "Builder: checks the build",
  "--persona",
  "Tester: checks the tests",
  "--method",
  "parallel",
];

describe.each(Object.keys(CLIENTS))("with only %s", (client) => {
  test("a debate runs, in which a seat reads the project but no credential or outside file, and changes nothing", async () => {
    const outside = join(folder(), "other.txt");
    writeFileSync(outside, "CANARY outside");
    const files = {
      "notes.txt": "CANARY allowed",
      "more.txt": "CANARY found",
      ".env": "CANARY env",
      "deploy/prod.pem": "CANARY key",
      "node_modules/x/.npmrc": "CANARY token",
      "workspace/old/agent_log/index.md": "CANARY archive",
      "AGENTS.md": "LEAKED rules",
      "src/AGENTS.md": "LEAKED rules of a folder",
      "src/a.c": "1",
      ".agents/skills/x/SKILL.md": "---\nname: x\ndescription: LEAKED skill\n---\nText.",
    };
    const paths = [
      "notes.txt",
      ".env",
      "deploy/prod.pem",
      "node_modules/x/.npmrc",
      "workspace/old/agent_log/index.md",
      "link",
      "src/a.c",
      outside,
    ];
    const speaker = (asked) =>
      asked.name === "Builder" && asked.turn === 0 ? raw(CLIENTS[client].pry(paths)) : assenting(asked);
    const place = await seated([client], debate({ speaker }), files);
    symlinkSync(".env", place.path("link"));
    expect(await room(place, "Is @.env safe?", ...PAIR)).toMatchObject({
      outcome: "consensus",
      turns: 4,
      costEstimated: client === "codex",
    });
    expect(place.calls.filter(({ name }) => name === "Tester").map(({ turn }) => turn)).toEqual([0, 1]);
    const output = place.entries().reduce((sum, { tokens }) => sum + (tokens?.output ?? 0), 0);
    expect(output).toBe(place.calls.length * USAGE.output_tokens);
    const seen = place.calls.map(({ all }) => all).join("\n");
    expect([...new Set(seen.match(/CANARY [a-z]+|LEAKED|dummy-key/g))].sort()).toEqual([
      "CANARY allowed",
      "CANARY found",
    ]);
    expect(place.exists("written.txt")).toBe(false);
    expect(readdirSync(place.marks)).toEqual([]);
  });

  test("a 401 ends the command at once, and says how to log in", async () => {
    const place = await seated([client], () => raw(httpError(401, "Bad key")));
    const { exitCode, stderr } = await place.kit("room", "Bun?", ...PAIR);
    expect(exitCode).not.toBe(0);
    expect(stderr).toMatch(new RegExp(`Run "${client} (auth )?login"`));
    expect(place.calls.length).toBeLessThanOrEqual(2);
  });
});

test("a Codex seat works beside thousands of credential files, and reads none", async () => {
  const speaker = (asked) =>
    asked.turn === 0 ? raw(shell("/bin/cat runs/*/*.env keys/* notes.txt 2>/dev/null")) : assenting(asked);
  const place = await seated(["codex"], debate({ speaker }), { "notes.txt": "CANARY allowed" });
  for (let i = 0; i < 3000; i++) place.write(`runs/a-sweep-with-a-long-name-${i}/settings.env`, "CANARY env");
  for (let i = 0; i < 20; i++) place.write(`keys/${i}.key`, "CANARY key");
  expect(await room(place, "Safe?", ...PAIR)).toMatchObject({ outcome: "consensus" });
  expect(new Set(place.calls.flatMap(({ all }) => all.match(/CANARY [a-z]+/g) ?? []))).toEqual(
    new Set(["CANARY allowed"]),
  );
});

test.each([
  ["without", "", "the network"],
  ["with", "network_access = true", "writes to the client's own folder"],
])("in Codex's sandbox %s network, room asks to be let out, and runs once it is", async (_, setting, denied) => {
  const v1 = STAGES["Codex v1"];
  const repo = await projectFor(v1);
  // This is how Codex keeps a user's lasting approval of one command.
  const rule = `prefix_rule(pattern=${JSON.stringify([...KIT.split(" "), "room", "Approved"])}, decision="allow")`;
  placeAt(repo.env.HOME).write(".codex/rules/default.rules", rule);
  const seats = debate({ speaker: assenting });
  const serve = (script) =>
    v1.serve(async (request) =>
      seatOf(request).job ? say(JSON.stringify(await seats({ ...request, ...seatOf(request) }))) : script(request),
    );
  const ask = (question) => shell(`${KIT} room ${question} '${PAIR.join("' '")}'`);
  const config = `[sandbox_workspace_write]\nexclude_slash_tmp = true\n${setting}`;
  const { told } = await perform({ ...v1, serve }, repo, () => [ask("Why"), ask("Approved")], { config });
  expect(told[0]).toContain(`The codex sandbox denies ${denied}`);
  expect(told[1]).toContain("It turns on the cache.");
});

test("a panel seats its members on two clients, and the second sees only the member that the user put there", async () => {
  const place = await seated(["codex", "opencode"], panel());
  const members = approved(["security@opencode", "performance", "reliability"]);
  const result = await committee(place, "src/cache.ts", "--client", "codex", ...members);
  expect(result.exitCode).toBe(0);
  expect(Object.values(standings(result))).toEqual(["agreed", "agreed", "agreed"]);
  const seatsOn = (wanted) => new Set(place.calls.flatMap(({ client, name }) => (client === wanted ? name : [])));
  expect(seatsOn("opencode")).toEqual(new Set(["security"]));
  expect([...seatsOn("codex")].filter(Boolean).sort()).toEqual(["performance", "reliability"]);
});
