import { existsSync } from "node:fs";
import type { Command } from "commander";
import { freezeCommittedIndexes } from "../../core/archive/private-index.ts";
import {
  entryFolder,
  LOG_FOLDER,
  listSessions,
  type Session,
  sessionAt,
} from "../../core/archive/session.ts";
import { verifySessions } from "../../core/archive/verify.ts";
import { openContext } from "../../core/gates/context.ts";
import { DEFAULT_SETTINGS, loadSettings, type Settings } from "../../core/protocol/settings.ts";
import { UsageError } from "../../platform/errors.ts";
import { findProject, type Project } from "../../platform/project.ts";
import { plural } from "../../platform/text.ts";
import { print, printJson } from "../output.ts";
import { examples } from "../program.ts";

export function define(command: Command): void {
  examples(command, "four-powers verify", "four-powers verify --records")
    .argument("[session]", "one session folder (default: the whole workspace)")
    .option(
      "--records",
      "also write each task record that is missing for a block, or that has diverged",
    )
    .option("--json", "print the result as JSON")
    .action(
      async (
        path: string | undefined,
        { records, json }: { records?: boolean; json?: boolean },
      ) => {
        const project = findProject();
        await freezeCommittedIndexes(project);

        const result = verifySessions(path ? [existingSession(path)] : listSessions(project));
        const { entries, problems, repairs } = result;
        if (records && problems.length === 0) repairs.push(...(await mendRecords(project)));

        process.exitCode = problems.length > 0 ? 1 : 0;
        if (json) return printJson({ ok: problems.length === 0, ...result });
        const found = problems.map(
          (p) => `${p.session}/${LOG_FOLDER}/${entryFolder(p.seq)} ${p.problem}. ${p.remedy}`,
        );
        const total = `Checked ${plural(entries, "entry", "entries")}: ${plural(problems.length, "problem")}.`;
        print([...repairs, ...found, total].join("\n"));
      },
    );
}

async function mendRecords(project: Project): Promise<string[]> {
  const { repairRecords } = await import("../../core/records/write.ts");
  // A mistake in the settings must not stop a repair, nor publish evidence that they may hold back.
  const settings = await loadSettings(project).catch(
    (): Settings => ({ ...DEFAULT_SETTINGS, records: "claims" }),
  );
  return repairRecords(openContext(project, settings));
}

function existingSession(path: string): Session {
  const session = sessionAt(path);
  if (existsSync(session.log) || (session.backup && existsSync(session.backup))) return session;
  throw new UsageError(
    `${path} has no ${LOG_FOLDER} folder. Name a session folder, or none to check them all.`,
  );
}
