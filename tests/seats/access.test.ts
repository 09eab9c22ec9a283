import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { deniedPaths } from "../../tools/clients/opencode/seat-permissions.ts";
import { webAccess } from "../../tools/features/discussions/room/config.ts";
import { classify } from "../../tools/features/discussions/seats/failure.ts";
import { deniedMatcher, matcher, matchingPaths } from "../../tools/features/discussions/seats/hidden.ts";
import { approved, committee, panel } from "../committee/script.ts";
import { debate, of, room } from "../room/script.ts";
import { folder, place as placeAt } from "../support/scratch.ts";
import { FILES, raw, stage } from "../support/seats.ts";

const SHORT = ["--agents", "2", "--max-turns", "2"];
const settings = (permissions) => JSON.stringify({ permissions });
const webTools = (place) =>
  of(place, "speaker")
    .at(-1)
    .flags.tools.match(/Web\w+/g) ?? [];
const failing = (status, words) => raw({ result: { is_error: true, api_error_status: status, result: words } });

test("the web is off, unless the user asks or their own settings allow it", async () => {
  const place = await stage(debate());
  const tools = async (...args) => (await room(place, ...args, ...SHORT)) && webTools(place);
  const allowing = settings({ allow: ["WebSearch"] });

  place.write(".claude/settings.json", allowing);
  expect(await tools("Bun?")).toEqual([]);
  expect(await tools('{"goal": "Bun?", "web": true}')).toEqual(["WebSearch", "WebFetch"]);

  place.write(".claude/settings.local.json", allowing);
  expect(await tools("Bun?", "--pre-approved")).toEqual(["WebSearch"]);
  expect(await tools("Bun?", "--no-web")).toEqual([]);

  place.git("add", "--force", ".claude");
  expect(await tools("Bun?")).toEqual([]);

  place.git("mv", ".claude", "config");
  symlinkSync("config", place.path(".claude"));
  expect(await tools("Bun?")).toEqual([]);
});

test.each([
  [["room", "Bun?", "--web"], {}, "The web"],
  [["room", '{"goal": "Bun?", "web": true}'], {}, "The web"],
  [["room", "Bun?"], { ROOM_CONFIG: '{"web": true}' }, "The web"],
  [["committee", "src", "--web"], {}, "The web"],
  [["room", "Bun?", "--client", "codex"], {}, "Showing the project to codex"],
  [["committee", "src", ...approved(["security@codex", "numerics"])], {}, "Showing the project to codex"],
  [["room", "Bun?", "--persona", "link.md"], {}, "outside the project"],
  [["committee", "link.md"], {}, "outside the project"],
  [["room", "Bun?", "--persona", "linked"], {}, "outside the project"],
  [["committee", "https://127.0.0.1/some/text/pull/1"], {}, "/pull/1"],
])("with --pre-approved, %j %j is refused before any client starts", async ([command, ...args], env, cause) => {
  const place = await stage(debate());
  const outside = placeAt();
  outside.write("notes.md", "Private.");
  symlinkSync(outside.path("notes.md"), place.path("link.md"));
  mkdirSync(place.path(".claude/agents"), { recursive: true });
  symlinkSync(outside.path("notes.md"), place.path(".claude/agents/linked.md"));
  symlinkSync(join(place.bin, "claude"), join(place.bin, "codex"));

  const options = { env: { ...env, CLAUDECODE: "1" } };
  const { exitCode, stderr } = await place.run("four-powers", [command, "--pre-approved", ...args], options);
  expect(stderr).toMatch(new RegExp(`${cause},? is never pre-approved`));
  expect([exitCode, place.started()]).toEqual([2, []]);
});

test("a debate keeps the web that the user asked for, except in a pre-approved run", async () => {
  const place = await stage(debate());
  await room(place, "Bun?", "--web", ...SHORT);

  const { stderr } = await room(place, "--pre-approved", "--resume", "Fetch this.");
  expect([webTools(place), stderr]).toEqual([[], expect.stringContaining("The web is off in this run")]);
  await room(place, "--resume", "We need Windows.");
  expect(webTools(place)).toEqual(["WebSearch", "WebFetch"]);
});

test("a debate from the release in which the web was on by default did not ask for it", () => {
  expect(webAccess({ web: true })).toBe("permitted");
});

test("another client's rules keep a file from a panel, unless they shut that client out of everything", async () => {
  const place = await stage(panel(), { ...FILES, "cohort/a.csv": "CANARY denied", "cohort/open/b.csv": "CANARY open" });
  const paths = '{ "." = "write", "cohort" = "deny", "cohort/open" = "read" }';
  place.write(
    ".codex/config.toml",
    `default_permissions = "p"\npermissions.p.filesystem.":workspace_roots" = ${paths}`,
  );
  place.write("opencode.json", '{ "permission": "deny" }');

  await committee(place, ".", ...approved());
  expect(new Set(place.calls.flatMap(({ all }) => all.match(/CANARY \w+/g) ?? []))).toEqual(new Set(["CANARY open"]));
});

test("a panel's target leaves out what the settings deny, and a denied file cannot be named", async () => {
  const secret = { "cohort/a.csv": "CANARY", "cohort/notes.md": "CANARY", ".claude/committee-context.md": "CANARY" };
  const place = await stage(panel(), { ...FILES, ...secret });
  const deny = ["Read(./cohort/**)", "Read(committee-context.md)"];
  place.write(".claude/settings.json", `\ufeff${settings({ deny }).replace("]", ",]")}`);
  place.write("cohort/b.csv", "CANARY");
  place.git("mv", "cohort/a.csv", "moved.csv");
  place.write("moved.csv", "CANARY");
  symlinkSync("cohort/b.csv", place.path("link.csv"));

  expect((await committee(place, "uncommitted", "src", ...approved())).stderr).toMatch(/Left out.*cohort\/b\.csv/);
  place.git("mv", "moved.csv", "cohort/a.csv");
  for (const target of [".", "HEAD"]) await committee(place, target, ...approved());
  expect(place.calls.map(({ all }) => all).join()).not.toContain("CANARY");

  for (const args of [["cohort/b.csv"], ["link.csv"], ["src", "--members", "cohort/notes.md,security"]])
    expect((await place.kit("committee", ...args)).stderr).toContain("settings deny reading");
});

test("a project's links bring no denied, secret or outside file to a seat", async () => {
  const place = await stage(panel(), {
    ...FILES,
    ".env": "CANARY",
    ".aws/keys.txt": "CANARY",
    "cohort/a.md": "CANARY",
  });
  const outside = placeAt();
  outside.write("notes.md", "CANARY");
  place.write(".claude/settings.json", settings({ deny: ["Read(./cohort/**)"] }));
  mkdirSync(place.path(".claude/agents"));

  for (const [link, target, cause] of [
    [".claude/committee-context.md", outside.path("notes.md"), "leads out of the project"],
    [".claude/committee-context.md", place.path(".env"), "may hold credentials"],
    [".claude/agents/security.md", place.path("cohort/a.md"), "settings deny reading"],
    [".claude/agents/security.md", place.path(".aws/keys.txt"), "may hold credentials"],
  ]) {
    symlinkSync(target, place.path(link));
    expect((await place.kit("committee", "src", ...approved(["security", "numerics"]))).stderr).toContain(cause);
    rmSync(place.path(link));
  }
  expect(place.calls).toEqual([]);
});

test("a folder that is denied whole is listed as one path, which covers the files that appear later", () => {
  const place = placeAt();
  for (const file of ["all/a.csv", "all/deep/b.csv", "some/a.csv", "some/open.csv"]) place.write(file, "");

  const isDenied = matcher(["all/**", "some/*", "!some/open.csv"]);
  expect(matchingPaths(place.dir, isDenied)).toEqual(["all", "some/a.csv"]);
});

test("settings that cannot be read stop the seats of their own client alone", async () => {
  const place = await stage(debate(), { ...FILES, "opencode.json": "{ broken" });
  expect(await room(place, "Bun?", ...SHORT)).toMatchObject({ turns: 2 });

  place.write(".claude/settings.json", '{ "permissions": { "deny": [');
  const { exitCode, stderr } = await place.kit("room", "Bun?");
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/cannot be read.*settings\.json:1: not valid JSON/)]);
});

test.each(["room", "committee"])(
  "in Copilot, %s names the clients that have seats, and picks none",
  async (command) => {
    const place = await stage(debate());
    const refusal = { exitCode: 2, stderr: expect.stringMatching(/has no seats.*claude, codex, opencode/) };

    expect(await place.run("four-powers", [command, "src"], { env: { COPILOT_CLI: "1" } })).toMatchObject(refusal);
    expect(await place.kit(command, "src", "--client", "copilot")).toMatchObject(refusal);
    expect(place.started()).toEqual([]);
  },
);

test.each([
  ["room", ["Bun?", ...SHORT], debate(), { turns: 2 }],
  ["committee", ["src"], panel(), { outcome: "nominated" }],
])("a %s that meets a limit at its first request can be resumed", async (command, args, script, expected) => {
  let isLimited = true;
  const place = await stage((asked) => (isLimited ? failing(429, "You've hit your limit, resets 5pm") : script(asked)));

  const { stderr } = await place.kit(command, ...args);
  expect(stderr).toMatch(/usage limit \(.*resets 5pm\).*To continue/);
  expect(place.calls).toHaveLength(1);

  isLimited = false;
  expect(JSON.parse((await place.kit(command, "--resume", "--json")).stdout)).toMatchObject(expected);
});

test("an overload is retried until the deadline, and is then named as the cause", async () => {
  const place = await stage(debate({ casting: () => failing(503, "Overloaded") }));
  place.env.FOUR_POWERS_SEAT_SECONDS = "60,60,5";

  const { stderr } = await place.kit("room", "Bun?");
  expect(stderr).toMatch(/Overloaded\. Retrying in \d s\.\n.*no answer came within 5 s \(Overloaded\)/s);
});

test("what a run used before it broke off still counts when it is resumed", async () => {
  const limited = raw({ cost: 1, result: { is_error: true, result: "Credit balance is too low" } });
  const place = await stage(debate({ synthesis: () => (of(place, "synthesis").length === 1 ? limited : undefined) }));

  await place.kit("room", "Bun?", ...SHORT);
  expect(await room(place, "--resume")).toMatchObject({ cost: 1.04 });
});

test.each([
  ["limit", 429, "You exceeded your current quota, please check your plan and billing details."],
  ["limit", 402, "Payment required"],
  ["limit", undefined, "You've hit your usage limit. Try again at 5:00 PM."],
  ["busy", 429, "Quota exceeded for requests per minute"],
  ["busy", 429, "Server is temporarily limiting requests (not your usage limit)"],
  ["busy", undefined, "We're currently experiencing high demand"],
  ["login", undefined, "Your access token could not be refreshed because your refresh token was revoked."],
  ["login", 403, "OAuth token has been revoked"],
  ["model", 400, "Invalid model name passed in model=claude-opus"],
  ["refused", 400, "The prompt is too long"],
])("%s is the kind of %s, %s", (kind, status, message) => {
  expect(classify({ status, message }).kind).toBe(kind);
});

test("OpenCode's read rules deny the same files once they are gitignore patterns", async () => {
  const root = join(folder(), "a [b] c");
  const piece = fc.constantFrom("a", "b", ".csv");
  const name = fc.array(piece, { minLength: 1, maxLength: 2 }).map((pieces) => pieces.join(""));
  const file = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => `${names.join("/")}.txt`);
  const pattern = fc
    .array(fc.oneof(piece, fc.constantFrom("*", "a/", "b/")), { maxLength: 4 })
    .chain((pieces) => fc.constantFrom(`${pieces.join("")}*`, `${pieces.join("")}.txt`));
  const rules = fc.dictionary(pattern, fc.constantFrom("allow", "deny"), { maxKeys: 4 });

  const property = fc.property(rules, file, (read, path) => {
    const fits = ([wildcard]) => new RegExp(`^${wildcard.replaceAll(".", "\\.").replaceAll("*", ".*")}$`).test(path);
    const config = { permission: { read } };
    const isDenied = deniedMatcher(deniedPaths({ own: {}, all: config, inline: {} }, root));
    expect(isDenied(join(root, path))).toBe(Object.entries(read).findLast(fits)?.[1] === "deny");
  });
  await fc.assert(property, { seed: 16, numRuns: 500 });
});
