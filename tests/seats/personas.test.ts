import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseFrontMatter } from "../../tools/platform/front-matter.ts";
import { approved, committee, panel } from "../committee/script.ts";
import { CHECKOUT } from "../support/scratch.ts";
import { FILES, stage } from "../support/seats.ts";

const FOLDER = ".claude/skills/committee/personas";
const shipped = readdirSync(join(CHECKOUT, FOLDER))
  .filter((file) => file.endsWith(".md"))
  .map((file) => ({ file, ...parseFrontMatter(readFileSync(join(CHECKOUT, FOLDER, file), "utf8"), file) }));

test.each(shipped)("$file is a checklist with a one-line description and sound links", ({ file, data, body }) => {
  expect(`${data.name}.md`).toBe(file);
  expect(data.description).toMatch(/^.{40,200}$/);
  expect(body.match(/^- /gm).length).toBeGreaterThan(6);
  for (const [link] of body.matchAll(/(?<=\]\()[^)]+/g)) expect(existsSync(join(CHECKOUT, FOLDER, link))).toBe(true);
});

test("no persona's body reaches the lead, the nominator, another seat, the report or the archive", async () => {
  const own = "---\nname: soil\ndescription: Knows soil.\nmodel: sonnet\n---\nPRIVATE checklist of soil\n";
  const place = await stage(panel({ vote: () => ({ vote: "disagree" }) }), { ...FILES, [`${FOLDER}/soil.md`]: own });
  const nominated = await place.kit("committee", ".");
  const seated = await place.kit("committee", "--resume", ...approved(["security", "soil", "numerics"]));
  expect(seated.exitCode).toBe(0);
  expect(place.calls[0].prompt).toContain("- soil: Knows soil.");
  const openly =
    [nominated, seated].flatMap(({ stdout, stderr }) => [stdout, stderr]).join() + JSON.stringify(place.entries());
  for (const { data, body } of [...shipped, parseFrontMatter(own, "")]) {
    const [line] = body.split("\n");
    expect(openly).not.toContain(line);
    for (const { name, all } of place.calls) expect(all.includes(line)).toBe(name === data.name);
  }
  expect(place.calls.find(({ name }) => name === "soil").model).toBe("sonnet");
});

test.each([".", "uncommitted"])("a member's file in the target %s reaches no other seat", async (target) => {
  const place = await stage(panel(), { ...FILES, "agents/db.md": "Check the indexes." });
  place.write("agents/db.md", "PRIVATE checklist");
  place.write("src/cache.ts", "const cache = new Map();\n");
  await committee(place, target, ...approved(["agents/db.md", "numerics"]));
  for (const { name, all } of place.calls) expect(all.includes("PRIVATE")).toBe(name === "db");
  expect(place.calls[0].prompt).toContain("withheld or unreadable: agents/db.md.");
});

test("a persona's notes are handed to its seat, but nothing outside its folder", async () => {
  const agent =
    "---\nname: dba\ndescription: Use it when: slow. Examples:\\n<example>PRIVATE</example>\ntools: *\nmodel: inherit\nclient: codex\n---\n[a](deep/a.md) [b](../../b.md)";
  const notes = {};
  const reviews = ({ name, prompt }) => {
    notes[name] = [...prompt.matchAll(/\]\((\/[^)]+)\)/g)].map(([, path]) => readFileSync(path, "utf8").split("\n")[0]);
  };
  const place = await stage(panel({ review: reviews }), {
    ...FILES,
    ".claude/agents/dba.md": agent,
    ".claude/agents/deep/a.md": "Note A",
    "b.md": "B",
  });
  const { text } = await committee(place, "src", ...approved(["dba", "numerics"]));
  expect(notes).toEqual({ dba: ["Note A"], numerics: ["# Floating point"] });
  expect(text).toContain("**dba**: Use it when: slow.\n");
  expect(place.calls.find(({ name }) => name === "dba").model).toBe("opus");
});

const CLEAN = "---\nname: soil\ndescription: Knows: Böden.\nmodel: sonnet\n---\nGoal: depth\n\n---\n\nStorage\n";

test.each([
  ["with CR line ends", CLEAN.replaceAll("\n", "\r")],
  ["as UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le")],
  ["in a Windows encoding", Buffer.from(CLEAN, "latin1")],
  [
    "by a formatter",
    "---\n\n## name: soil description: Knows: Böden. model: sonnet\n\nGoal: depth\n\n---\n\nStorage\n",
  ],
])("a persona that was saved %s reads as the clean one", async (_, content) => {
  const place = await stage(panel(), { ...FILES, "own.md": content });
  const { text } = await committee(place, "src", ...approved(["own.md", "numerics"]));
  expect(text).toContain("**soil**: Knows: Böden.\n");
  expect(place.calls.find(({ name }) => name === "soil")).toMatchObject({
    model: "sonnet",
    prompt: expect.stringContaining(">\nGoal: depth\n\n---\n\nStorage\n</persona>"),
  });
});
