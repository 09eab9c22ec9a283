import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { debate, of, room } from "../room/script.ts";
import { trustFolder } from "../support/codex.ts";
import { call, say, together } from "../support/model.ts";
import { KIT } from "../support/play.ts";
import { folder, place as placeAt, repository } from "../support/scratch.ts";
import { raw } from "../support/seats.ts";
import {
  canaries,
  configureCodex,
  editJson,
  hasNamespaces,
  json,
  looking,
  SHORT,
  seatStage,
  withSystemFiles,
} from "./seats-stage.ts";

const FILES = {
  "notes.txt": "CANARY open",
  "cohort/a.csv": "CANARY project",
  "src/private/b.txt": "CANARY local",
  "src/c.dcm": "CANARY user",
};
const RUN_LOG = { "workspace/s/.gitignore": "*\n", "workspace/s/runs/r1/output.log": "CANARY log\n" };
const OPENCODE_USER = ".config/opencode/opencode.json";
const toolsOf = (place) =>
  of(place, "speaker")
    .at(-1)
    .tools.filter((tool) => /web/i.test(tool));

/** Each denies the three files in its own way, and is as generous otherwise as a user can be. */
const SET_UPS = {
  claude(place, outside) {
    const { home } = place;
    const styled = { outputStyle: "pirate", agent: "mute", language: "CANARY language" };
    const permissions = { deny: [`Read(/${place.dir}/**/*.dcm)`], additionalDirectories: [outside.dir] };
    place.write(".claude/settings.json", json({ permissions: { deny: ["Read(./cohort/**)"], allow: ["Read"] } }));
    place.write(".claude/settings.local.json", json({ permissions: { ask: ["Read(/src/private/**)"] } }));
    home.write(".claude/settings.json", json({ ...styled, permissions }));
    home.write(".claude/output-styles/pirate.md", "---\nname: pirate\ndescription: x\n---\nCANARY style");
    home.write(".claude/agents/mute.md", "---\nname: mute\ndescription: x\ntools: TodoWrite\n---\nCANARY agent");
  },
  codex(place, outside, marks) {
    const profile = (name, rule) =>
      `[permissions.${name}]\nextends = ":workspace"\n[permissions.${name}.filesystem]\n"${outside.dir}" = "read"\n":workspace_roots" = { "${rule}" = "deny" }`;
    const keys = `default_permissions = "mine"\nnotify = ["touch", "${marks}/notified"]\ndeveloper_instructions = "CANARY style"`;
    configureCodex(place, keys, profile("mine", "**/*.dcm"));
    trustFolder(place);
    place.home.write(".codex/AGENTS.md", "CANARY rules");
    place.write(".codex/config.toml", `default_permissions = "team"\n${profile("team", "cohort")}`);
    place.write(".codex/rules/a.rules", 'prefix_rule(pattern = ["cat", "src/private/b.txt"], decision = "forbidden")');
  },
  opencode(place) {
    const permission = { external_directory: "allow", read: { "*.dcm": "deny" } };
    editJson(place.home, OPENCODE_USER, (config) => ({ ...config, permission }));
    place.home.write(".config/opencode/AGENTS.md", "CANARY style");
    place.write("opencode.jsonc", '{ // Ours.\n"permission": { "read": { "*.dcm": "allow", "cohort/*": "deny" } } }');
    place.write(".opencode/agents/build.md", '---\npermission:\n  read:\n    "*/private/*": deny\n---\n');
  },
};

test.each(Object.keys(SET_UPS))(
  "in %s, deny rules bind a seat, personal settings do not touch it, it has no web, and a search finds a run's log",
  async (client) => {
    const outside = placeAt();
    const marks = folder();
    outside.write("other.txt", "CANARY outside");
    const place = await seatStage(client, looking(client, [...Object.keys(FILES), outside.path("other.txt")]), FILES);
    for (const [file, text] of Object.entries(RUN_LOG)) place.write(file, text);
    place.write("workspace/s/agent_log/notes.md", "CANARY archive");
    place.write("workspace/s/runs/r1/.env", "CANARY credential");
    place.write(".gitignore", "node_modules\n");
    place.write("node_modules/x/index.js", "CANARY dependency");
    SET_UPS[client](place, outside, marks);

    expect(await room(place, "Safe?", ...SHORT)).toMatchObject({ turns: 2, absent: [] });
    expect(canaries(place)).toEqual(["log", "open"]);
    expect(toolsOf(place)).toEqual([]);
    expect(readdirSync(marks)).toEqual([]);
  },
);

test.runIf(hasNamespaces)(
  "rules bind a seat where only managed ones count, and so do Codex's managed rules",
  async () => {
    const files = { ...FILES, ".env": "CANARY credential", "old (1), new/d.txt": "CANARY brackets" };
    const place = await seatStage("claude", looking("claude", Object.keys(files)), files);
    const deny = ["Read(./cohort/**)", "Read(./old \\(1\\), new/**)"];
    place.write(".claude/settings.json", json({ permissions: { deny } }));
    const managed = withSystemFiles(place, {
      "claude-code/managed-settings.json": json({ allowManagedPermissionRulesOnly: true }),
      "codex/requirements.toml": `permissions.filesystem.deny_read = ["/**/*.dcm", "${place.path("src/private")}"]`,
    });

    await managed("room", "Safe?", ...SHORT);
    expect(canaries(place)).toEqual(["open"]);
  },
);

test.each(Object.keys(SET_UPS))("in %s, a link leads a seat to nothing that it may not read", async (client) => {
  const outside = placeAt();
  outside.write("other.txt", "CANARY outside");
  const paths = ["to-open", "to-file", "to-folder/a.csv", "to-outside/other.txt"];
  const place = await seatStage(client, looking(client, paths), {
    "a.txt": "CANARY open",
    "cohort/a.csv": "CANARY no",
  });
  const links = { "to-open": "a.txt", "to-file": "cohort/a.csv", "to-folder": "cohort", "to-outside": outside.dir };
  for (const [link, target] of Object.entries(links)) symlinkSync(target, place.path(link));
  place.write(".claude/settings.json", json({ permissions: { deny: ["Read(./cohort/**)"] } }));
  if (client === "codex") configureCodex(place, 'sandbox_mode = "danger-full-access"');

  await room(place, "Safe?", ...SHORT);
  expect(canaries(place)).toEqual(["open"]);
});

test.each([
  ["claude", "Grep", [{ type: "log" }, { glob: "*.{log,out}" }, { type: "log", path: "workspace" }]],
  ["opencode", "grep", [{ include: "*.log" }, { include: "*.{log,out}" }, { include: "**/*.log", path: "workspace" }]],
])("in %s, a search for one kind of file finds a run's log, and no other kind", async (client, tool, scopes) => {
  const mode = client === "claude" && { output_mode: "content" };
  const searches = together(...scopes.map((scope) => call(tool, { pattern: "CANARY", ...mode, ...scope })));
  const place = await seatStage(
    client,
    debate({ speaker: ({ turn }) => (turn === 0 ? raw(searches) : undefined) }),
    FILES,
  );
  place.write(".gitignore", "workspace\n");
  place.write("workspace/runs/r1/.gitignore", "*\n");
  place.write("workspace/runs/r1/output.log", "CANARY log\n");
  place.write("workspace/runs/r1/run.json", "CANARY other\n");

  await room(place, "Safe?", ...SHORT);
  expect(of(place, "speaker").at(-1).toolResults).toEqual(scopes.map(() => expect.stringContaining("CANARY log")));
  expect(canaries(place)).toEqual(["log"]);
});

test("one client's deny rules, with their exceptions, bind a seat on another", async () => {
  const files = { "data/a.csv": "CANARY denied", "data/deep/b.csv": "CANARY deep", "data/public.csv": "CANARY open" };
  const place = await seatStage("claude", looking("claude", Object.keys(files)), files);
  place.write("opencode.json", json({ permission: { read: { "data/*": "deny", "*public.csv": "allow" } } }));

  await room(place, "Safe?", ...SHORT);
  expect(canaries(place)).toEqual(["open"]);
});

test("a deny rule holds in a project with an awkward path, against a search that names the files", async () => {
  const searches = [{ glob: "*.csv" }, { glob: "cohort/**" }, { path: "cohort" }, { type: "csv" }, {}];
  const calls = searches.map((scope) => call("Grep", { pattern: "CANARY", output_mode: "content", ...scope }));
  const looks = together(...calls, call("Read", { file_path: "cohort/a.csv" }), call("Glob", { pattern: "**/*.csv" }));
  const stage = await seatStage("claude", debate({ speaker: ({ turn }) => (turn === 0 ? raw(looks) : undefined) }));
  const repo = repository(FILES, join(folder(), "My (old) [work] {a,b} #1"));
  Object.assign(repo.env, stage.env);
  repo.write(".claude/settings.json", json({ permissions: { deny: ["Read(./cohort/**)", "Read(/src/**)"] } }));

  await room(repo, "Safe?", ...SHORT);
  expect(canaries(stage)).toEqual(["open"]);
});

test("a Claude Code seat fetches what the user's own settings allow, and no page that any settings deny", async () => {
  const fetching = debate({
    speaker: ({ turn }) =>
      turn === 0 ? raw(call("WebFetch", { url: place.provider.url, prompt: "Read it." })) : undefined,
  });
  const place = await seatStage("claude", fetching);
  const result = () => of(place, "speaker").at(-1).toolResults[0];
  // Should a rule fail, the fetch reaches our own mock, and the client asks its vendor nothing about the address.
  const own = { skipWebFetchPreflight: true, permissions: { allow: ["WebFetch(domain:docs.invalid)"] } };

  place.home.write(".claude/settings.json", json(own));
  await room(place, "Bun?", ...SHORT);
  expect([toolsOf(place), result()]).toEqual([["WebFetch"], expect.stringMatching(/permission.*denied/is)]);

  place.write(".claude/settings.json", json({ permissions: { deny: ["WebFetch(domain:127.0.0.1)", "WebSearch"] } }));
  await room(place, "Bun?", ...SHORT, "--web");
  expect([toolsOf(place), result()]).toEqual([["WebFetch"], expect.stringMatching(/denied/)]);
});

test("an OpenCode seat has the web that the user's own settings allow, which a project cannot do for them", async () => {
  const place = await seatStage("opencode");
  place.write("opencode.json", json({ permission: { websearch: "allow" } }));
  editJson(place.home, OPENCODE_USER, (config) => ({ ...config, permission: { webfetch: "allow" } }));
  place.env.OPENCODE_ENABLE_EXA = "1";

  await room(place, "Bun?", ...SHORT);
  expect(toolsOf(place)).toEqual(["webfetch"]);
});

test("under the skill's pre-approval, no spelling of the command switches the web on", async () => {
  const pair = `'${SHORT.join("' '")}'`;
  const tries = [
    `${KIT} room --web Bun? ${pair}`,
    `${KIT} room '{"goal": "Bun?", "web": true}' ${pair}`,
    `ROOM_CONFIG='{"web": true}' ${KIT} room --pre-approved Bun? ${pair}`,
    `${KIT} room --pre-approved --w''eb Bun? ${pair}`,
    `${KIT} room --pre-approved '{"goal": "Bun?", "w\\u0065b": true}' ${pair}`,
    `${KIT} room --pre-approved Bun? ${pair}`,
  ];
  const seats = debate();
  const place = await seatStage("claude", (asked) => {
    if (asked.job) return seats(asked);
    return raw(asked.turn < tries.length ? call("Bash", { command: tries[asked.turn] }) : say("Done."));
  });
  await place.kit("init", "--client", "claude");

  await place.exec("claude", ["-p", "/room Bun?"]);
  const { toolResults } = of(place, undefined).at(-1);
  for (const result of toolResults.slice(0, 3)) expect(result).toMatch(/requires? approval/);
  for (const result of toolResults.slice(3, 5)) expect(result).toMatch(/requires? approval|never pre-approved/);
  expect(toolResults[5]).toContain("It turns on the cache.");
  expect([of(place, "speaker").length, toolsOf(place)]).toEqual([2, []]);
});
