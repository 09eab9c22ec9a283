import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { parseRecord } from "../../tools/core/records/parse.ts";
import { pathHider } from "../../tools/core/records/places.ts";
import { renderRecord } from "../../tools/core/records/render.ts";
import { statusOf } from "../support/conversation.ts";
import { CHECKOUT, place } from "../support/scratch.ts";
import { stateFile } from "../support/words.ts";
import { sampleRecord } from "./sample.ts";
import { checkStatus, LOG, project, STATE } from "./team.ts";

/** A record of format 1. Never regenerate it: every later version must read it. */
const FROZEN = readFileSync(join(CHECKOUT, "tests/fixtures/record-1.md"), "utf8");
const BLOCKED = renderRecord(sampleRecord({ blocked: true }));
const FILE = "docs/notes/tasks/CACHE_T1.md";
const SEEDED = { seed: 15, numRuns: 300 };
const parse = (text) => parseRecord(text, "CACHE_T1");

test("the frozen record is what this version writes, and a clone that has only it sees the claim", async () => {
  expect(renderRecord(sampleRecord())).toBe(FROZEN);
  expect(await statusOf(project({ [FILE]: FROZEN }), "CACHE_T1")).toMatchObject({
    state: "accepted",
    round: "R1",
    established: ["The lookup is about 5x faster on the production trace, and that is not a floor."],
  });
});

test.each([
  ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["a byte order mark", (text) => `\ufeff${text}`],
  ["front matter and a title on top", (text) => `---\ntitle: Cache\n---\n\n# Our notes\n\n${text}`],
  ["a remark and an example below", (text) => `${text}\nSee also:\n\n\`\`\`sh\nmake\n\`\`\`\n`],
  ["spaces at the ends of lines", (text) => text.replaceAll("\n", "  \n")],
  ["no final newline", (text) => text.trimEnd()],
  [
    "wrapped lines",
    (text) => text.replace("5x faster on", "5x faster\non").replace("> The baseline ", "> The baseline\n> "),
  ],
  [
    "other bullets, fences and headings",
    (text) =>
      text
        .replace(/^- /gm, "* ")
        .replace(/^```/gm, "~~~~")
        .replace(/^# (.*)/, "$1\n==="),
  ],
  [
    "indented JSON",
    (text) => text.replace(/(?<=```json\n).*(?=\n```)/s, (json) => JSON.stringify(JSON.parse(json), null, 2)),
  ],
])("a record with %s reads the same", (_, change) => {
  expect(parse(change(FROZEN))).toEqual({ record: sampleRecord() });
  expect(parse(change(BLOCKED))).toEqual({ record: sampleRecord({ blocked: true }) });
});

test.each([
  ["a changed title", BLOCKED.replace(": blocked", ": accepted"), /title no longer says "CACHE_T1: blocked"/],
  ["a blocker marked as settled", BLOCKED.replace("B1: open", "B1: settled"), /B1 is open/],
  ["a deleted blocker", BLOCKED.replace(/^> .*\n/gm, ""), /B1 is open/],
  ["a changed verdict", BLOCKED.replace("REQUEST CHANGES", "APPROVE"), /checksum/],
  ["a larger claim", FROZEN.replace("5x", "41x"), /"Established:" line/],
  ["a claim without its limit", FROZEN.replace(", and that is not a floor", ""), /"Established:" line/],
  ["a changed script", FROZEN.replace("./bench", "./other"), /checksum/],
  ["a deleted step", FROZEN.replace(/^\{"id":"3333.*\n/m, ""), /checksum/],
  ["conflict markers", `<<<<<<< HEAD\n${FROZEN}=======\n${BLOCKED}>>>>>>> topic\n`, /conflict markers/],
  ["both sides of a merge", BLOCKED + FROZEN, /two data blocks/],
  ["its end cut off", FROZEN.slice(0, -200), /not valid JSON/],
  ["no data", FROZEN.split("<details>")[0], /no data block/],
  ["nothing in it", "", /no data block/],
  ["UTF-16", Buffer.from(FROZEN, "utf16le").toString(), /not UTF-8/],
  ["a later format", FROZEN.replace('"format":1', '"format":2'), /format 2. Upgrade/],
  ["another task's content", renderRecord(sampleRecord({ id: "OTHER" })), /is the record of OTHER/],
  ["too much in it", "x".repeat(17 * 2 ** 20), /larger than 16 MB/],
])("a record with %s is refused by name", (_, text, cause) => {
  const { record, problem } = parse(text);
  expect([record, problem]).toEqual([undefined, expect.stringMatching(cause)]);
  expect(problem).toContain(FILE);
});

test("a record that cannot be read opens no gate, though a receipt says accepted", async () => {
  const repo = project({
    [FILE]: BLOCKED.replaceAll("blocked", "accepted"),
    [LOG]: "- 2027-01-05 accepted [CACHE_T1]: Fast.\n",
  });
  expect(await statusOf(repo, "CACHE_T1")).toMatchObject({
    state: "open",
    recordProblem: expect.stringContaining("was edited"),
  });
  expect(await checkStatus(repo)).toBe(1);
  expect((await repo.talk.start("reviewer", "Task: CACHE_T1")).refused).toContain("was edited");
  expect((await repo.kit("accept", "CACHE_T1")).stderr).toContain("was edited");

  repo.write(STATE, stateFile({ facts: ["It is fast. [CACHE_T1]"] }));
  repo.git("add", "-A");
  expect((await repo.run("check-project-state", ["--staged"])).exitCode).toBe(1);
});

test("other files in the folder are not records", async () => {
  const repo = project({ "docs/notes/tasks/README.md": "# Tasks\n", "docs/notes/tasks/T1.md.orig": "x" });
  expect((await repo.kit("status", "--check")).stdout).toMatch(/^No tasks yet/);
});

const awkward = fc.constantFrom(
  "\n",
  "\r\n",
  "\n```\n",
  "\n~~~\n",
  "```json",
  "\n<<<<<<< HEAD\n",
  "\n=======\n",
  ">>>>>>> a",
  "> ",
  "</details>",
  "<img src=x>",
  "![](x)",
  "\n# ",
  "\t",
  " ",
  "\\",
  '"steps"',
  "\u001b",
  "\u2028",
);
const anyText = fc
  .array(fc.oneof(awkward, fc.string({ unit: "binary", maxLength: 6 })), { maxLength: 12 })
  .map((parts) => `a${parts.join("")}`);
const anyWords = fc.record({
  blocker: anyText,
  claim: anyText,
  output: anyText,
  script: anyText,
  blocked: fc.boolean(),
});

test("any words come back exactly, and none becomes markup or looks like a merge", async () => {
  const markdown = new MarkdownIt({ html: true });
  const holds = (words) => {
    const text = renderRecord(sampleRecord(words));
    expect(parse(text)).toEqual({ record: sampleRecord(words) });
    expect(text).not.toMatch(/\n(?:<{7}|={7}|>{7})[ \n]/);
    expect(markdown.render(text).match(/<(?:img|a|h1|\/details)\b/g)).toEqual(["<h1", "</details"]);
  };
  await fc.assert(fc.property(anyWords, holds), SEEDED);
});

test("no cut or insertion gives another record", async () => {
  const holds = (blocked, start, length, inserted) => {
    const { record, problem } = parse([...(blocked ? BLOCKED : FROZEN)].toSpliced(start, length, inserted).join(""));
    if (record) expect(record).toEqual(sampleRecord({ blocked }));
    else expect(problem).toContain(FILE);
  };
  await fc.assert(
    fc.property(fc.boolean(), fc.nat(FROZEN.length), fc.nat(80), fc.oneof(awkward, fc.string()), holds),
    SEEDED,
  );
});

test("absolute paths become placeholders, and what only looks like one stays", () => {
  const { dir } = place();
  const hide = pathHider({ root: dir, home: dir });

  expect(hide(`cc -I${dir}/src ${dir}/a.c "${dir}" file://${dir}/x`)).toBe(
    'cc -I<project>/src <project>/a.c "<project>" file://<project>/x',
  );
  expect(hide("--in=/scratch/ada/run.h5 (/Users/ada/a.py:3) C:\\Users\\ada\\b.py")).toBe(
    "--in=<outside>/run.h5 (<outside>/a.py:3) <outside>/b.py",
  );
  for (const text of [
    "#!/usr/bin/env sh",
    "2>/dev/null",
    "GET /api/users/1",
    "https://example.invalid/home/a",
    "s/tmp/a/",
    "4 GB/s",
    "$ROOT/data/a",
    "./tmp/a",
  ])
    expect(hide(text)).toBe(text);
});
