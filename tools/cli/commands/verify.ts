import { existsSync } from "node:fs";
import type { Command } from "commander";
import { entryFolder, LOG_FOLDER, listSessions, type Session, sessionAt } from "../../core/archive/session.ts";
import { verifySessions } from "../../core/archive/verify.ts";
import { UsageError } from "../../platform/errors.ts";
import { findProject } from "../../platform/project.ts";
import { plural } from "../../platform/text.ts";
import { print, printJson } from "../output.ts";
import { examples } from "../program.ts";

export function define(command: Command): void {
  examples(command, "four-powers verify")
    .argument("[session]", "one session folder (default: the whole workspace)")
    .option("--json", "print the result as JSON")
    .action((path: string | undefined, { json }: { json?: boolean }) => {
      const project = findProject();
      const result = verifySessions(path ? [existingSession(path)] : listSessions(project));
      const { entries, problems, repairs } = result;
      process.exitCode = problems.length > 0 ? 1 : 0;
      if (json) return printJson({ ok: problems.length === 0, ...result });
      const found = problems.map((p) => `${p.session}/${LOG_FOLDER}/${entryFolder(p.seq)} ${p.problem}. ${p.remedy}`);
      const total = `Checked ${plural(entries, "entry", "entries")}: ${plural(problems.length, "problem")}.`;
      print([...repairs, ...found, total].join("\n"));
    });
}

function existingSession(path: string): Session {
  const session = sessionAt(path);
  if (existsSync(session.log) || (session.backup && existsSync(session.backup))) return session;
  throw new UsageError(`${path} has no ${LOG_FOLDER} folder. Name a session folder, or none to check them all.`);
}
