import { basename, dirname, join, resolve } from "node:path";
import { STATE_FILE } from "../core/protocol/layout.ts";
import { loadSettings } from "../core/protocol/settings.ts";
import { checkStateFile } from "../features/state/check.ts";
import type { StagedReport } from "../features/state/staged.ts";
import { realPath, relativePath } from "../platform/files.ts";
import { describeFindings } from "../platform/findings.ts";
import { findProject, findRepository } from "../platform/project.ts";
import { oneLine } from "../platform/text.ts";
import { print, printJson } from "./output.ts";
import { examples, runProgram } from "./program.ts";

export const main = (): Promise<void> =>
  runProgram("check-project-state", (program) => {
    examples(program, "check-project-state", "check-project-state --staged")
      .description("Check that the project's state file is short and holds only the present.")
      .argument("[file]", `the state file (default: ${STATE_FILE})`)
      .option(
        "--staged",
        "check what is staged for commit, with the facts' sources and a scan of archive files for secrets",
      )
      .option("--json", "print the result as JSON")
      .action(
        async (
          file: string | undefined,
          { staged, json }: { staged?: boolean; json?: boolean },
        ) => {
          const { findings, given, reminder } = await (staged ? inIndex(file) : onDisk(file));
          process.exitCode = findings.length > 0 ? 1 : 0;
          if (json)
            return printJson({ ok: findings.length === 0, problems: findings, given, reminder });

          for (const fact of given)
            print(
              `Noted as given, which needs no review (${fact.file}, line ${fact.line}): ${oneLine(fact.text, 200)}`,
            );
          if (reminder) print(reminder);
          if (findings.length > 0) print(describeFindings(findings));
          else if (!staged) print(`${file ?? STATE_FILE} is in order.`);
        },
      );
  });

async function onDisk(file: string | undefined): Promise<StagedReport> {
  const project = findProject();
  const { state } = await loadSettings(project);
  return {
    findings: checkStateFile(file ?? join(project.root, STATE_FILE), file ?? STATE_FILE, state),
    given: [],
  };
}

async function inIndex(file: string | undefined): Promise<StagedReport> {
  const project = findRepository();
  const { checkStaged } = await import("../features/state/staged.ts");
  const path = file && join(realPath(dirname(resolve(file))), basename(file));
  return checkStaged(project, path ? relativePath(project.root, path) : STATE_FILE);
}
