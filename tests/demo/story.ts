import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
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

const report = (result, changes, verification, evidence) =>
  `Result: ${result}\nChanges: ${changes}\nVerification: ${verification}\nEvidence: ${evidence}\nUncertainty: The speed is inferred from the algorithm, not measured.\nEscalation Signal: None.`;
const edit = (code) => bash(`cat > distinct.mjs <<'END'\n${code}END`);
const run = (task, keys) => bash(`${KIT} run --task ${task} --name check --foreground -- node check.mjs ${keys}`);

/** What the orchestrator does, and what each subagent answers. Every word of it is scripted. */
const scenes = () => [
  [
    "The executor makes distinct() linear.",
    delegate("executor", "Make distinct() linear, with the same results.\nTask: DISTINCT_T1", [
      edit(WRONG),
      run("DISTINCT_T1", "a b c"),
      report("distinct() uses a set.", "distinct.mjs", "The check passes.", "The run on a b c."),
    ]),
  ],
  [
    "The reviewer blocks it.",
    delegate("reviewer", "Claim: distinct() is faster and gives the same results.\nTask: DISTINCT_T1", [
      "The results are not the same.\nB1: The new code sorts, and the check's input was sorted already. Run it on c a b.\nVerdict: REQUEST CHANGES",
    ]),
  ],
  ["The orchestrator tries to accept it anyway.", bash(`${KIT} accept DISTINCT_T1`), "show"],
  [
    "The executor reworks it.",
    delegate("executor", "Answer the review.\nTask: DISTINCT_T1", [
      edit(RIGHT),
      run("DISTINCT_T1", "c a b"),
      report(
        "distinct() uses a set and keeps the order.",
        "The sort is gone.",
        "The check passes.",
        "The run on c a b.",
      ),
    ]),
  ],
  [
    "A fresh reviewer is handed the blocker by code, and approves.",
    delegate("reviewer", "Review the rework.\nTask: DISTINCT_T1", [
      "The order is kept now.\nB1: resolved. The run on c a b exits 0.\nVerdict: APPROVE",
    ]),
  ],
  ["The orchestrator accepts it.", bash(`${KIT} accept DISTINCT_T1`), "show"],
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
  ["The orchestrator asks for the status.", bash(`${KIT} status`), "show"],
  [
    "The senior reviewer gets the whole dispute, and overturns the block.",
    delegate("senior-reviewer", "Settle this.\nTask: KEYS_T1", [
      "The blocker does not apply: the only caller passes strings (check.mjs:4).\nReversed by: a caller that passes numbers.\nVerdict: OVERTURN REVIEWER",
    ]),
  ],
  ["The orchestrator accepts it.", bash(`${KIT} accept KEYS_T1`), "show"],
  [
    "It writes down the fact, with its source.",
    bash(
      `sed -i.old 's/^## Established facts.*/&\\\n- distinct() keeps the order of its keys. [DISTINCT_T1]/' docs/notes/project_state.md && rm docs/notes/*.old && git add -A && git commit -qm "Make distinct linear" && git log --oneline -1`,
    ),
    "show",
  ],
];

/** Packs the kit, installs it into a scratch repository as a user would, and has the real Claude Code play the story. */
export async function runDemo(dir) {
  const repo = repository({ "distinct.mjs": SLOW, "check.mjs": CHECK }, dir);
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
  const lines = story.flatMap(([caption, , show], i) => [
    caption,
    ...(show ? [toolResults[i].trim().replace(/^/gm, "    > ")] : []),
  ]);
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
