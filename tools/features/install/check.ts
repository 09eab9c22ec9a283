import { findProgram } from "../../platform/programs.ts";
import { oneLine } from "../../platform/text.ts";
import type { DoctorCheck } from "./client.ts";
import { runInGitShell } from "./shell.ts";

/** Passes unless there is a problem. */
export function check(
  name: string,
  problem: string | false | undefined,
  fix: string,
  soft = false,
): DoctorCheck {
  return problem ? { name, status: soft ? "warn" : "fail", problem, fix } : { name, status: "ok" };
}

/** Runs a hook's shell command as a client would, with a payload that writes nothing. Gives the problem, if any. */
export async function probeHook(
  command: string,
  cwd: string,
  env?: Record<string, string>,
): Promise<string | false> {
  const input = JSON.stringify({ four_powers_probe: true });
  const { stdout, all } = await runInGitShell(command, [], { cwd, env, input });
  if (/"four_powers"\s*:/.test(stdout)) return false;

  const said = /^.*(error|not found).*$/im.exec(all)?.[0] ?? all;
  return `${command} did not answer: ${oneLine(said || "it printed nothing", 200)}`;
}

export function onPath(program: string): boolean {
  return findProgram(program) !== undefined;
}
