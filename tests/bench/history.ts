import { createHash } from "node:crypto";
import { mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { APPROVE, BLOCK, RESOLVED, report, ruling, STILL_OPEN } from "../support/words.ts";

const sha256 = (content) => createHash("sha256").update(content).digest("hex");
const START = Date.UTC(2026, 0, 1);
const EVIDENCE = "The large input ran twenty times on each side, and the ranges do not overlap. ".repeat(15);
const ANSWERS = {
  approve: ["reviewer", APPROVE, "APPROVE", []],
  block: [
    "reviewer",
    BLOCK,
    "REQUEST CHANGES",
    [{ id: "B1", status: "new", text: "The baseline ran with a cold cache." }],
  ],
  stillOpen: ["reviewer", STILL_OPEN, "REQUEST CHANGES", [{ id: "B1", status: "open", text: "open." }]],
  resolve: ["reviewer", RESOLVED, "APPROVE", [{ id: "B1", status: "resolved", text: "resolved." }]],
  overturn: ["senior-reviewer", ruling("OVERTURN REVIEWER"), "OVERTURN REVIEWER", []],
  work: ["executor", report("The lookup takes 4 ms.")],
};
const PLOTS = [
  ["work", "approve"],
  ["work", "block", "work", "resolve"],
  ["work", "approve"],
  ["work", "block", "work", "stillOpen", "overturn"],
];

/** Writes a valid archive of made-up tasks, far quicker than the commands would. One task in fifty stays blocked. */
export async function writeHistory(repo, { entries, sessions }) {
  const story = tasks();
  const receipts = [];
  const names = [];
  for (let s = 0, tick = 0; s < sessions; s++) {
    const name = `2026-01-01_00000000-0000-4000-8000-${String(s).padStart(12, "0")}`;
    const log = repo.path("workspace", name, "agent_log");
    names.push(name);
    let prev = null;
    for (let seq = 1; seq <= entries / sessions; seq++, tick++) {
      const [fields, message] = story.next().value;
      const at = (n) => new Date(START + n * 60_000).toISOString();
      const began = fields.model && at(tick - 1);
      const body = {
        format: 1,
        seq,
        time: at(tick),
        ...fields,
        began,
        summary: message.split("\n")[0],
        sha256: sha256(message),
        prev,
      };
      const event = `${JSON.stringify({ ...body, hash: sha256(JSON.stringify(body)) }, null, 2)}\n`;
      const folder = `${log}/${String(seq).padStart(4, "0")}`;
      mkdirSync(folder, { recursive: true });
      writeFileSync(`${folder}/message.md`, message);
      writeFileSync(`${folder}/event.json`, event);
      prev = sha256(event);
      if (fields.type === "accept") receipts.push(`- 2026-01-01 accepted [${fields.task}]: The lookup takes 4 ms.\n`);
    }
    for (const [file, text] of [
      [".gitignore", "*\n"],
      [".gitattributes", "* -text\n"],
    ])
      writeFileSync(`${log}/${file}`, text);
  }
  repo.write("docs/notes/project_log.md", receipts.join(""));
  // This builds the indexes and the backups, and proves that the archive is sound.
  const { exitCode, all } = await repo.run("four-powers", ["verify"], { all: true });
  if (exitCode !== 0) throw new Error(all);
  for (const name of names) utimesSync(repo.path("workspace", name, "agent_log"), START / 1000, START / 1000);
  return names;
}

function* tasks() {
  for (let n = 1; ; n++) {
    const task = `${["CACHE", "PORT", "SOLVER"][n % 3]}_T${n}`;
    const files = { [`src/${n % 200}/${n}.c`]: sha256(task) };
    const stuck = n % 50 === 0;
    for (const [i, move] of (stuck ? ["work", "block"] : PLOTS[n % PLOTS.length]).entries()) {
      const [agent, text, verdict, objections] = ANSWERS[move];
      const shared = {
        origin: "hook",
        task,
        thread: `${task}/${i}`,
        ...(verdict && { scope: { worktree: ".", files, protected: [] } }),
      };
      const model =
        agent === "executor" ? ["scripted-small", "scripted-large"][Math.floor(n / 100) % 2] : "scripted-large";
      const tokens = { input: 2000 + (n % 7) * 300, output: 900, cacheRead: 40_000, cacheWrite: 3000 };
      yield [
        { agent: "orchestrator", type: "delegation", to: agent, ...shared },
        `Make the lookup faster.\nTask: ${task}\n${EVIDENCE}`,
      ];
      yield [
        { agent, type: verdict ? "review" : "result", verdict, objections, model, effort: "high", tokens, ...shared },
        text.replace("\n", `\n${EVIDENCE}\n`),
      ];
    }
    if (!stuck) yield [{ agent: "orchestrator", type: "accept", origin: "manual", task }, `Accepted ${task}.`];
  }
}
