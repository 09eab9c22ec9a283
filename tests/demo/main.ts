import { execFileSync } from "node:child_process";
import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { installDemoClient } from "../support/clients.ts";
import { runDemo } from "./story.ts";

// With --keep the scratch repository stays, to be looked at.
const kept = process.argv.includes("--keep")
  ? realpathSync(mkdtempSync(join(tmpdir(), "four-powers-demo-")))
  : undefined;

console.log("The real Claude Code with a scripted model. This shows the wiring, not a model's judgement.\n");
installDemoClient();
execFileSync("npm", ["run", "--silent", "build"], { stdio: "inherit" });
const { lines, index } = await runDemo(kept);
console.log(`${lines.join("\n")}\n\n${index}`);
if (kept) console.log(`The repository is in ${kept}`);
