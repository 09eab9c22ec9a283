import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { findQuote, markCitations } from "../../tools/features/discussions/seats/citations.ts";
import { HIDDEN } from "../../tools/features/discussions/seats/hidden.ts";
import { asText, ProjectFiles, textSource } from "../../tools/features/discussions/seats/sources.ts";
import { prose } from "../../tools/features/discussions/seats/writing.ts";
import { folder, repository } from "../support/scratch.ts";

const three = "one\r\ntwo\r\nthree\r\n";
const names = ["src/a.ts", "My Work/it.py", "app/[id]/(shop)/page.tsx", "données/é.csv", "Makefile", "bin/run", ".env"];
const repo = repository(Object.fromEntries(names.map((name) => [name, three])));
const outside = join(folder(), "other.txt");
writeFileSync(outside, three);
symlinkSync(outside, repo.path("link.txt"));
const wrong = async (text) =>
  (await markCitations(text, new ProjectFiles({ root: repo.dir, hidden: HIDDEN, denied: [] }))).wrong;

test.each([
  "src/a.ts:3, ./src/a.ts:1-3 and (a.ts:2).",
  `${repo.path("src/a.ts")}:1:20 and src\\a.ts:L2`,
  "`My Work/it.py:2`, `see src/a.ts:2` and **Makefile:3**",
  "app/[id]/(shop)/page.tsx:1 and données/é.csv:3",
  "At 12:30 a ratio of 1.5:1 on localhost:3000, 127.0.0.1:80 or example.com:8080",
  "https://example.org/a.js:99 with node:20, python:3.12 and ghcr.io/team/app.web:2",
])("nothing is marked in: %s", async (text) => {
  expect(await wrong(text)).toEqual([]);
});

test.each([
  ["src/a.ts:4.", "src/a.ts:4 (the file has 3 lines)"],
  ["a.ts:2–9", "a.ts:2–9 (the file has 3 lines)"],
  ["bin/run:0", "bin/run:0 (lines count from 1)"],
  ["[lib/a.ts:1](x)", "lib/a.ts:1 (no such file)"],
  ["`My Work/it.py:7`", "My Work/it.py:7 (the file has 3 lines)"],
  ["app/[id]/(shop)/page.tsx:9", "app/[id]/(shop)/page.tsx:9 (the file has 3 lines)"],
  ["Dockerfile:1", "Dockerfile:1 (no such file)"],
  [".env:1", ".env:1 (no such file)"],
  ["link.txt:1", "link.txt:1 (no such file)"],
])("%s is marked", async (text, mark) => {
  expect(await wrong(text)).toEqual([mark]);
});

test("marking only adds marks, and adds none a second time", async () => {
  const pieces = fc.constantFrom("src/a.ts", "b.ts", ":", "1", "9", "-", " ", "`", "\n", "(", ".");
  const projectFiles = new ProjectFiles({ root: repo.dir, hidden: HIDDEN, denied: [] });
  const property = fc.property(fc.array(pieces, { maxLength: 30 }), async (parts) => {
    const { text } = await markCitations(parts.join(""), projectFiles);
    expect(text.replace(/ \(citation fails: [^)]*\)/g, "")).toBe(parts.join(""));
    expect((await markCitations(text, projectFiles)).text).toBe(text);
  });
  await fc.assert(property, { seed: 4, numRuns: 500 });
});

test("a quotation is found across lines and spacing, at the nearest place", () => {
  const source = textSource("a", 'call("x");\n\nif (a  &&\n  b) stop();\ncall("x");\n');
  expect(findQuote(source, "if (a && b) stop()", 1)).toBe(3);
  expect([1, 4, 9].map((near) => findQuote(source, "call(“x”)", near))).toEqual([1, 5, 5]);
  expect(findQuote(source, "if (a … stop()", 0)).toBe(3);
  for (const quote of ["stop() ... if (a", "if (a || b)", "a", "", "..."])
    expect(findQuote(source, quote, 0)).toBeUndefined();
});

test("any stretch of a text is found as a quotation, at its own line", async () => {
  const lines = fc.array(
    fc.string({ minLength: 1 }).map((line) => `key${line}`),
    { minLength: 1, maxLength: 6 },
  );
  const property = fc.property(lines, fc.nat(), (all, pick) => {
    const at = pick % all.length;
    expect(findQuote(textSource("a", all.join("\r\n")), all.slice(at).join(" "), at + 1)).toBe(at + 1);
  });
  await fc.assert(property, { seed: 4, numRuns: 500 });
  expect(findQuote(textSource("a", "word ".repeat(9000)), "word ".repeat(5000), 1)).toBe(1);
});

test("a table reads the same however a spreadsheet saved it", () => {
  const table = "dose µg,é\n";
  const saved = [Buffer.from(`\ufeff${table}`), Buffer.from(`\ufeff${table}`, "utf16le"), Buffer.from(table, "latin1")];
  expect(saved.map(asText)).toEqual([table, table, table]);
  expect(asText(Buffer.from("%PDF-1.4\n"))).toBeUndefined();
});

test("a model's words never become markup, other than inline code", async () => {
  const markdown = new MarkdownIt({ html: true });
  const pieces = fc.constantFrom(
    "`",
    "``",
    "<b>",
    "<",
    "1",
    "=",
    "@a.b>",
    "[a](b)",
    "![",
    "#",
    "- ",
    "1. ",
    "\n",
    "\\",
    "*",
    "~~",
    "> ",
    "a",
    " ",
    "---",
    "_",
  );
  const property = fc.property(fc.array(pieces, { maxLength: 12 }), (parts) => {
    expect(markdown.render(prose(parts.join(""))).replace(/<\/?(p|code)>/g, "")).not.toContain("<");
  });
  await fc.assert(property, { seed: 4, numRuns: 3000 });
});
