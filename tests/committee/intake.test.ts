import { chmodSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DIST, folder } from "../support/scratch.ts";
import { FILES, stage } from "../support/seats.ts";
import { answer, approved, asking, committee, finding, panel, review, THREE } from "./script.ts";

const TWO = approved(THREE.slice(0, 2));
const briefing = (place) => place.calls.find(({ job }) => job === "member").prompt;
const citing = (...findings) => panel({ review: () => review(findings) });

test("three are nominated with time and cost, and nobody is seated before the approval", async () => {
  const place = await stage(panel(), { ...FILES, ".claude/committee-context.md": "The cache is meant to be small." });
  const { stdout, stderr } = await place.run("four-powers", ["committee", "cache.ts"], { cwd: place.path("src") });
  expect(stderr).toContain("Target: the file src/cache.ts.");
  expect(stdout).toContain(
    "1. security: Judge of security (claude, opus)\n   Sees security.\n   We hope to learn: News of security.",
  );
  expect(stdout).toMatch(/Expect \d+ to \d+ minutes and \$[\d.]+ to \$[\d.]+/);
  expect(place.calls.map(({ job }) => job)).toEqual(["nominator"]);
  expect(place.calls[0].prompt.split("The list:")[1].match(/^- /gm)).toHaveLength(11);
  const [, id] = /--resume (\S+) --members security,performance,reliability --yes$/.exec(stdout);
  const result = await committee(place, "--resume", id, "--members", "security,API design", "--yes", "--web");
  expect(result.members).toEqual(["security", "api-design"]);
  expect(place.calls.find(({ name }) => name === "security")).toMatchObject({
    prompt: expect.stringContaining("News of security."),
    flags: { tools: "Read,Glob,Grep,WebSearch,WebFetch" },
  });
  for (const { all, job } of place.calls) if (job !== "clerk") expect(all).toContain("The cache is meant to be small.");
  expect(
    place
      .entries()
      .filter(({ type }) => type !== "turn")
      .map(({ type, thread }) => [type, thread]),
  ).toEqual([
    ["committee", id],
    ["synthesis", id],
  ]);
});

test.each([
  ["a file or another vendor", ["security@codex", "./a.md", "numerics"]],
  ["two members of one name", ["security", "expert:Security", "numerics"]],
])("a nominator cannot seat %s", async (_, names) => {
  const nominee = (name) => ({ name, role: "r", perspective: "p", hope: "h" });
  const place = await stage(panel({ nominator: () => ({ members: names.map(nominee) }) }));
  expect(await place.kit("committee", "src")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("Name one with --members."),
  });
});

test("the printed approval works in the subfolder where it was printed", async () => {
  const place = await stage(panel(), { ...FILES, "agents/db.md": "Check the indexes." });
  const inside = (...args) => place.run("four-powers", ["committee", ...args], { cwd: place.path("src") });
  const { stdout } = await inside("cache.ts", "--members", "../agents/db.md,security");
  expect((await inside(.../--resume .*/.exec(stdout)[0].split(" "))).stdout).toContain("Findings: 2 agreed");
});

test("at a terminal it asks for the target, the panel and a missing expert", async () => {
  const member = (request) =>
    request.name === "numerics" && asking(request).phase === "review"
      ? answer({ review: review([]), missingExpertise: "statistics" })
      : undefined;
  const place = await stage(panel({ member }));
  const command = `node ${join(DIST, "four-powers.cjs")} committee`;
  const args =
    process.platform === "darwin" ? ["-q", "/dev/null", "sh", "-c", command] : ["-qec", command, "/dev/null"];
  const running = place.exec("script", args, { input: undefined });
  let screen = "";
  running.stdout.on("data", (text) => {
    screen += text;
  });
  const type = async (prompt, words) => {
    await expect.poll(() => screen, { timeout: 30_000 }).toMatch(prompt);
    screen = "";
    running.stdin.write(`${words}\r`);
  };
  await type(/review\?.*> /s, "'src/cache.ts'");
  await type(/reliability.*between: /s, "security, astrology");
  await type(/No persona is called "astrology".*between: /s, "security, numerics");
  await type(/2\. numerics.*between: /s, "");
  await expect.poll(() => screen).toMatch(/between: /);
  expect(place.calls).toHaveLength(1);
  await type(/between: /, "yes");
  await type(/misses: statistics.*Enter: /s, "statistics");
  expect(await running).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("Findings: 2 agreed") });
});

test("a folder brings its text, tables and PDFs, but no credentials, ignored files or outside links", async () => {
  const outside = join(folder(), "other.txt");
  writeFileSync(outside, "PRIVATE");
  const files = {
    ".gitignore": "*.log",
    "lab/.env": "PRIVATE",
    "lab/run.log": "PRIVATE",
    "lab/a.bin": "\0",
    "lab/plan.pdf": "%PDF-1.4",
    "lab/big.csv": "1,2\n".repeat(50_000),
    "lab/dose.csv": Buffer.from("\ufeffdose\r\n5 µg\r\n", "utf16le"),
  };
  const cited = [
    finding("Table", { file: "dose.csv", quote: "5 µg" }),
    finding("Paper", { file: "lab/plan.pdf", line: 3 }),
  ];
  const place = await stage(citing(...cited), files);
  symlinkSync(outside, place.path("lab/link.txt"));
  const { text, stderr } = await committee(place, "lab", "is the dose right?", ...TWO);
  expect(stderr).toContain('Target: the folder lab (3 files), with the note "is the dose right?".');
  expect(stderr).toContain("lab/.env, lab/a.bin, lab/link.txt.");
  expect(briefing(place)).toMatch(/2\t5 µg.*- lab\/big.csv\n- lab\/plan.pdf/s);
  expect(briefing(place)).not.toContain("PRIVATE");
  expect(text).toContain("Where: lab/dose.csv:2, `5 µg`\n");
  expect(text).toMatch(/lab\/plan.pdf, page 3, .* \(not text, so not checked\)/);
});

test("a file outside the project is handed to each member", async () => {
  const paper = join(folder(), "My plan.pdf");
  writeFileSync(paper, "%PDF-1.4 plan");
  const seen = [];
  const reviews = ({ prompt }) => {
    const [, file] = /My plan.pdf: read (.*)/.exec(prompt);
    seen.push(readFileSync(file, "utf8"));
    return review([finding("Paper", { file })]);
  };
  const { findings } = await committee(await stage(panel({ review: reviews })), paper, ...TWO);
  expect([seen, findings[0].place]).toEqual([["%PDF-1.4 plan", "%PDF-1.4 plan"], "My plan.pdf, page 1"]);
});

test("a range, a commit, a pull request and uncommitted work are cited as the change has them", async () => {
  const cited = [
    finding("New", { quote: "+export const get = (key) => cache[key];", line: 9 }),
    finding("Old", { quote: "cache.get(key)" }),
  ];
  const place = await stage(citing(...cited));
  const change = () => {
    place.write("src/cache.ts", "const cache = new Map();\nexport const get = (key) => cache[key];\n");
    place.write("my file é.txt", "hello\n");
    place.write(".env", "PRIVATE");
  };
  place.git("config", "diff.noprefix", "true");
  place.git("checkout", "-qb", "work");
  change();
  place.commit();
  place.git("checkout", "-q", "main");
  const gh = `#!/bin/sh\ncase "$*" in\n"pr view 12 --json title,body") echo '{"title": "Index it", "body": "Quicker."}' ;;\n"pr diff 12 --color never") git -c diff.noprefix=false diff main work ;;\n*) echo "no pull requests found" >&2; exit 1 ;;\nesac\n`;
  writeFileSync(join(place.bin, "gh"), gh);
  chmodSync(join(place.bin, "gh"), 0o755);
  for (const target of [["main..work"], [place.git("rev-parse", "--short", "work")], ["PR", "#12"], ["uncommitted"]]) {
    if (target[0] === "uncommitted") change();
    place.calls.length = 0;
    const { text, stderr } = await committee(place, ...target, ...TWO);
    expect(stderr).toContain("(2 changed files)");
    expect(briefing(place)).toContain("\t-export const get = (key) => cache.get(key);\n2\t+export const get");
    expect(briefing(place)).toContain('<material name="my file é.txt">');
    expect(briefing(place)).not.toContain("PRIVATE");
    expect(text.match(/Where: src\/cache.ts:2, `[^`]+`\n/g)).toHaveLength(4);
  }
  expect((await place.kit("committee", "13")).stderr).toContain(
    "Pull request 13 could not be fetched: no pull requests found.",
  );
});

test("a description is a target, also when it begins with a number", async () => {
  const place = await stage(citing(finding("Few", { file: "description", quote: "3 mice a group" })));
  const { text, stderr } = await committee(place, ..."3 mice a group, drug / placebo".split(" "), ...TWO);
  expect(stderr).toContain('Target: the description "3 mice a group, drug / placebo".');
  expect(text).toContain("Where: description:1, `3 mice a group`\n");
});

test.each([
  [[], "What should the committee review?"],
  [["src/cahce.ts"], "src/cahce.ts does not exist"],
  [["main"], "main is no file, folder or commit"],
  [["main..nowhere"], "Git does not know the range"],
  [["main..HEAD"], "There is nothing that members could read"],
  [[".env"], "may hold credentials"],
  [["data.xlsx"], "Save it as CSV"],
  [["src", "--yes"], "--yes approves a panel that you have named or seen"],
  [["src", "--members", "security"], "A panel has 2 to 5 members"],
  [["src", "--members", "security,broken.md"], "broken.md: the front matter is never closed"],
  [["src", "--members", "security,ruled.md"], "ruled.md: the front matter has no name or description"],
  [["src", "--members", "security,Security"], 'Two personas are called "security"'],
  [["src", "--rounds", "0"], "rounds must be a whole number from 1 to 5"],
  [["src", "--add", "numerics"], "Give --resume too"],
  [["--again", "src/cache.ts"], "is not a committee's report"],
])("bad input %j is refused before any client starts", async (args, message) => {
  const place = await stage(panel(), {
    ...FILES,
    ".env": "A=1",
    "data.xlsx": "PK\0",
    "broken.md": "---\nname: x\n",
    "ruled.md": "---\n\n## Checklist\n\nGoal: z\n---\nRest",
  });
  expect(await place.kit("committee", ...args)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(message),
  });
  expect([place.started(), place.entries(), place.temporary()]).toEqual([[], [], []]);
});
