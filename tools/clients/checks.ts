import { join } from "node:path";
import { KIT } from "../core/protocol/layout.ts";
import type { Client } from "../core/protocol/names.ts";
import type { Driver } from "../core/protocol/seat.ts";
import { findBlock } from "../features/install/block.ts";
import { check, probeHook } from "../features/install/check.ts";
import type { DoctorCheck } from "../features/install/client.ts";
import { readText } from "../platform/files.ts";
import { OLDEST_NODE } from "../platform/node-version.ts";

/** The kit's rules as the project has them, and a check that they are there at all. */
export function readRules(root: string): { rules: string; present: DoctorCheck } {
  const text = readText(join(root, "AGENTS.md")) ?? "";
  const rules = findBlock(text, "AGENTS.md")?.content ?? text;
  const fix = `Delete what is left of the kit's block, and run "${KIT} init".`;
  const problem = !rules.includes("reviewer") && "AGENTS.md lacks the kit's rules.";

  return { rules, present: check("the rules reach the model", problem, fix) };
}

export function agentsLoad(problems: string[]): DoctorCheck {
  return check(
    "the agent files load",
    problems.join("\n"),
    "Repair the file, or delete it and run init again.",
  );
}

/** `answer` is what the client made of its settings, or its complaint, or nothing if it is not installed. */
export function settingsLoad(program: string, answer: object | string | undefined): DoctorCheck {
  const name = "the client reads its settings";
  if (answer === undefined)
    return check(name, `Not tested: ${program} is not on PATH.`, "Install it.", true);
  return check(name, typeof answer === "string" && answer, "Repair what it names.");
}

/** The seats are loaded only here, since `init` has no use for them. */
export async function seatsStart(
  client: Client,
  load: () => Promise<{ driver: Driver }>,
  root: string,
): Promise<DoctorCheck> {
  const { seatsStartCheck } = await import("./seat-checks.ts");
  return seatsStartCheck(client, (await load()).driver, root);
}

export async function hookAnswers(
  command: string,
  root: string,
  env?: Record<string, string>,
): Promise<DoctorCheck> {
  const fix = `Put Node ${OLDEST_NODE} or later on PATH, and run init the way you first did.`;
  return check("the hook answers", await probeHook(command, root, env), fix);
}
