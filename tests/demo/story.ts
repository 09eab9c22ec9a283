import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { say } from "../support/model.ts";
import { bash, delegate, KIT, play } from "../support/play.ts";
import { CHECKOUT, place, repository } from "../support/scratch.ts";

const SLOW = `export const distinct = (keys) => keys.filter((key, i) => keys.indexOf(key) === i);\n`;
const WRONG = `export const distinct = (keys) => [...new Set(keys)].sort();\n`;
const RIGHT = `export const distinct = (keys) => [...new Set(keys)];\n`;
const CHECK = `import { deepEqual } from "node:assert/strict";
import { distinct } from "./distinct.mjs";

const keys = process.argv.slice(2);
deepEqual(distinct([...keys, ...keys]), keys);
console.log("ok");
`;

const BENCH = `import { distinct } from "./distinct.mjs";

const stride = process.argv[2] === "sorted" ? 1 : 7919;
const keys = Array.from({ length: 12000 }, (_, i) => "k" + (100000 + ((i * stride) % 9000)));
const found = distinct(keys);
console.log(found.length, "keys, starting with", ...found.slice(0, 3));
`;

const report = (result, changes, verification, evidence) =>
  `Result: ${result}\nChanges: ${changes}\nVerification: ${verification}\nEvidence: ${evidence}\nUncertainty: Only this machine was tried.\nEscalation Signal: None.`;
const edit = (code) => bash(`cat > distinct.mjs <<'END'\n${code}END`);
const run = (task, keys) => bash(`${KIT} run --task ${task} --name check --foreground -- node check.mjs ${keys}`);
const compare = (order) => bash(`${KIT} compare --task DISTINCT_T1 --wait -- node bench.mjs ${order}`);

/** What a scene shows: what the orchestrator was told, or some of the archived comparisons. */
const told = (shown) => shown.told;
const comparisons = (from, to) => (shown) =>
  shown.results
    .slice(from, to)
    .flatMap(({ summary }) => summary)
    .join("\n");

/** The figures in the reviewer's claim are those that the kit handed it, from the last comparison. */
function approval({ messages }) {
  const handed = [...JSON.stringify(messages).matchAll(/better, ratio ([\d.]+) \((95% interval [^)]+)\)/g)];
  if (handed.length === 0) throw new Error("The reviewer was handed no comparison.");

  const [, ratio, interval] = handed.at(-1);
  const claim = `With the new distinct(), bench.mjs is ${ratio}x as fast (${interval}) on 12,000 shuffled keys, with the same output.`;
  return say(`The order is kept now.\nB1: resolved. The shuffled keys agree.\nEstablished: ${claim}\nVerdict: APPROVE`);
}

/** What the orchestrator does, and what each subagent answers. The words are scripted, and the comparisons are real. */
const scenes = () => [
  [
    "The executor makes distinct() linear, and compares it with the old code.",
    delegate("executor", "Make distinct() linear, with the same results.\nTask: DISTINCT_T1", [
      edit(WRONG),
      compare("sorted"),
      report("distinct() uses a set.", "distinct.mjs", "It is faster, with the same output.", "The comparison."),
    ]),
    comparisons(0, 1),
  ],
  [
    "The reviewer blocks it.",
    delegate("reviewer", "Claim: distinct() is faster and gives the same results.\nTask: DISTINCT_T1", [
      "The results are not the same.\nB1: The new code sorts, and the benchmark's keys were sorted already. Compare on shuffled keys.\nVerdict: REQUEST CHANGES",
    ]),
  ],
  ["The orchestrator tries to accept it anyway.", bash(`${KIT} accept DISTINCT_T1`), told],
  [
    "On shuffled keys the outputs differ. The executor mends that, and compares again.",
    delegate("executor", "Answer the review.\nTask: DISTINCT_T1", [
      compare("shuffled"),
      edit(RIGHT),
      compare("shuffled"),
      report(
        "distinct() uses a set and keeps the order.",
        "The sort is gone.",
        "It is faster, with the same output.",
        "The last comparison, on shuffled keys.",
      ),
    ]),
    comparisons(1, 3),
  ],
  [
    "A fresh reviewer is handed the blocker and all three comparisons by code, and approves.",
    delegate("reviewer", "Review the rework.\nTask: DISTINCT_T1", [approval]),
  ],
  ["The orchestrator accepts it.", bash(`${KIT} accept DISTINCT_T1`), told],
  [
    "Code has written the task's record, to be committed.",
    bash("sed '/^<details>/,$d' docs/notes/tasks/DISTINCT_T1.md"),
    told,
  ],
  [
    "On a second task, the reviewer asks for evidence.",
    delegate("reviewer", "Claim: distinct() is safe for all our keys.\nTask: KEYS_T1", [
      "This is not shown.\nB1: A set keeps NaN, which the old code dropped. Run it on a NaN key.\nVerdict: REQUEST EVIDENCE",
    ]),
  ],
  [
    "The executor disagrees.",
    delegate("executor", "Answer the review.\nTask: KEYS_T1", [
      run("KEYS_T1", "NaN a"),
      report("A key cannot be NaN.", "None.", "The check passes.", "Keys come from argv, so they are strings."),
    ]),
  ],
  [
    "The blocker is still open after one correction, so code escalates.",
    delegate("reviewer", "Review the evidence.\nTask: KEYS_T1", [
      "The question stands.\nB1: open. That run had the string NaN, not the number.\nVerdict: REQUEST EVIDENCE",
    ]),
  ],
  ["The orchestrator asks for the status.", bash(`${KIT} status`), told],
  [
    "The senior reviewer gets the whole dispute, and overturns the block.",
    delegate("senior-reviewer", "Settle this.\nTask: KEYS_T1", [
      "The blocker does not apply: the only caller passes strings (check.mjs:4).\nEstablished: distinct() is safe for keys that are strings.\nReversed by: a caller that passes numbers.\nVerdict: OVERTURN REVIEWER",
    ]),
  ],
  ["The orchestrator accepts it.", bash(`${KIT} accept KEYS_T1`), told],
  [
    "It writes down the fact, with its source.",
    bash(
      `sed -i.old 's/^## Established facts.*/&\\\n- distinct() keeps the order of its keys. [DISTINCT_T1]/' docs/notes/project_state.md && rm docs/notes/*.old && git add -A && git commit -qm "Make distinct linear" && git log --oneline -1`,
    ),
    told,
  ],
];

/** Packs the kit, installs it into a scratch repository as a user would, and has the real Claude Code play the story. */
export async function runDemo(dir) {
  const repo = repository({ "distinct.mjs": SLOW, "check.mjs": CHECK, "bench.mjs": BENCH }, dir);
  const installed = await (await installPackage()).exec("npx", [
    "--offline",
    "four-powers",
    "init",
    repo.dir,
    "--client",
    "claude",
  ]);
  if (installed.exitCode !== 0) throw new Error(installed.stderr);
  repo.commit("Install Four Powers");
  const story = scenes();
  const { requests } = await play(
    repo,
    story.map(([, step]) => step),
  );
  const { toolResults } = requests.findLast(({ tools }) => tools.includes("Agent"));
  const results = repo.entries().flatMap(({ data }) => data?.result ?? []);
  const lines = story.flatMap(([caption, , show], i) =>
    show ? [caption, show({ told: toolResults[i], results }).trim().replace(/^/gm, "    > ")] : [caption],
  );
  return { repo, lines, index: repo.read(join("workspace", repo.entries()[0].session, "agent_log/index.md")) };
}

/** The built files are packed from a copy, since npm would otherwise rebuild them under any test that runs meanwhile. */
async function installPackage() {
  const [source, user] = [place(), place()];
  const {
    scripts: _,
    devDependencies: __,
    ...manifest
  } = JSON.parse(readFileSync(join(CHECKOUT, "package.json"), "utf8"));
  source.write("package.json", JSON.stringify(manifest));
  cpSync(join(CHECKOUT, "dist"), source.path("dist"), { recursive: true });
  const tarball = (await source.exec("npm", ["pack", "--silent"])).stdout;
  user.write("package.json", "{}");
  await user.exec("npm", ["install", "--offline", source.path(tarball)], { reject: true });
  return user;
}
