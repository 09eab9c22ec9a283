import { expect, test } from "vitest";
import { place } from "../support/scratch.ts";
import { stateFile } from "../support/words.ts";

const STATE = "docs/notes/project_state.md";

async function problems(text, settings) {
  const folder = place();
  folder.write(STATE, text);
  if (settings) folder.write("four-powers.json", settings);
  const { stdout, exitCode } = await folder.run("check-project-state", ["--json"], { cwd: folder.path("docs") });
  const found = JSON.parse(stdout).problems.map(({ line, problem }) => `${line}: ${problem}`);
  expect(exitCode).toBe(found.length > 0 ? 1 : 0);
  return found;
}

const withLines = (lines) => `${stateFile()}\n## Open hypotheses\n${lines.join("\n")}\n`;
const FIRST = withLines([]).split("\n").length - 1;

test("a bullet that starts with a date is history, however the date is spelt", async () => {
  const lines = [
    "- [2026-02-01] Tried it",
    "- **2026-01-23:** Tried it",
    "1. Feb 3, 2026: Tried it",
    "* 3 February 2026 - tried it",
    "+ (2026/2/1) Tried it",
    "- 01.02.2026 tried it",
    "- [x] 2026-02-01T10:00Z tried it",
    "  - ✅ Mon, 2026-02-02: tried it",
    "- Sept. 3rd: tried it",
    "- On 2026-02-01, we tried it",
  ];
  expect(await problems(withLines(lines))).toEqual(lines.map((_, i) => `${FIRST + i}: a dated bullet is history`));
});

test("dates in sentences, paths and code, and tildes before numbers, are fine", async () => {
  const lines = [
    "- The data of 2026-02-01 is the baseline",
    "- 2026-02-01_run/log.txt has the numbers",
    "- [2026-02-01-notes.md](2026-02-01-notes.md) explains it",
    "- `2026-02-01` is the cut-off",
    "- It went from ~5 ms to ~8 ms",
    "- May 3 threads be enough?",
    "- 1.2.3 is the version",
    "- The addendum to the standard allows it",
    "\n```\n- 2026-02-01: ~~old~~\nAddendum: x\n```",
  ];
  expect(await problems(withLines(lines))).toEqual([]);
});

test("strikethrough and addenda are named by line", async () => {
  expect(
    await problems(
      withLines(["- One", "  and ~~two~~", "", "**Addendum:** three", "", "### Addendum 2", "A <del>b</del>"]),
    ),
  ).toEqual([
    `${FIRST + 1}: struck-out text is history`,
    `${FIRST + 3}: an addendum is history`,
    `${FIRST + 5}: an addendum is history`,
    `${FIRST + 6}: struck-out text is history`,
  ]);
});

test.each([
  ["a missing", "# State\n```\n## Next highest-value action\nGo.\n```\n", /no "Next highest-value action"/],
  ["an empty", "## Next highest-value action\n<!-- later -->\n\n## Other\nText", /is empty/],
  ["a long", stateFile({ next: "- Step\n".repeat(11) }), /has 11 lines/],
  ["a long one-line", stateFile({ next: "word ".repeat(500) }), /2499 characters/],
  ["a second", stateFile() + stateFile(), /second next action/],
])("%s next action is refused", async (_, text, message) => {
  expect(await problems(text)).toEqual([expect.stringMatching(message)]);
});

test.each([
  "\ufeff## Next highest-value action\r\nGo.\r\n",
  "\n\nA title\n\n### 5. NEXT HIGHEST VALUE ACTION:\n\n\nGo.",
  "Next highest‑value action\n---\nGo.",
  "**Next highest-value action:** Go.",
])("the section is found in %j", async (text) => {
  expect(await problems(text)).toEqual([]);
});

test("the limits are exact, ignore line endings, and are settings", async () => {
  const ofLength = (lines) => withLines(Array(lines - FIRST + 1).fill("- x"));
  expect(await problems(ofLength(250).replaceAll("\n", "\r\n"))).toEqual([]);
  expect(await problems(ofLength(251))).toEqual(["251: the file has 251 lines, and the limit is 250"]);
  expect(await problems(ofLength(251), '\ufeff{"state": {"maxLines": 300,}} // ours')).toEqual([]);
  expect(await problems(withLines(["é".repeat(16_000)]))).toEqual([
    `${FIRST}: the file has 31.4 KB, and the limit is 30`,
  ]);
});

test("a misspelt setting and a missing file are usage errors that name the way out", async () => {
  const folder = place();
  expect(await folder.run("check-project-state", ["none.md"])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("none.md is not a file"),
  });
  folder.write("four-powers.json", '{"state": {"maxlines": 3}}');
  expect(await folder.run("check-project-state")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/state\.maxlines is not a setting.*maxLines/),
  });
});
