import type { Command } from "commander";
import { INSTALLERS } from "../../clients/registry.ts";
import type { DoctorCheck } from "../../features/install/client.ts";
import { diagnose } from "../../features/install/doctor.ts";
import { findSite } from "../../features/install/site.ts";
import { plural } from "../../platform/text.ts";
import { print, printJson } from "../output.ts";
import { examples } from "../program.ts";

export function define(command: Command): void {
  examples(command, "four-powers doctor")
    .argument("[dir]", "a folder of the project (default: this one)")
    .option("--user", "test the installation for all of your projects")
    .option("--json", "print the result as JSON")
    .action(async (dir: string | undefined, { user, json }: { user?: boolean; json?: boolean }) => {
      const checks = await diagnose(findSite(INSTALLERS, dir, user));
      const count = (wanted: DoctorCheck["status"]): number =>
        checks.filter(({ status }) => status === wanted).length;
      process.exitCode = count("fail") > 0 ? 1 : 0;
      if (json) return printJson({ ok: count("fail") === 0, checks });
      const total = `${plural(checks.length, "check")}: ${count("fail")} failed, ${plural(count("warn"), "warning")}.`;
      print([...checks.map(render), total].join("\n"));
    });
}

function render({ name, status, problem, fix }: DoctorCheck): string {
  const details = status === "ok" ? "" : `\n${problem}\nFix: ${fix}`;
  return `${(status === "fail" ? "FAIL" : status).padEnd(6)}${name}${details.replaceAll("\n", "\n      ")}`;
}
