import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { readText, writeAtomic } from "../../platform/files.ts";
import { gitAnswer } from "../../platform/git.ts";
import type { Project } from "../../platform/project.ts";
import { WORKSPACE } from "../protocol/layout.ts";
import { isShared, renderIndex } from "./index-view.ts";
import { LOG_FOLDER, PRIVATE_INDEX, type Session, sessionNamed } from "./session.ts";

/** Sends a log's later rows to a file that git never sees. Returns the index as it is now. */
export function startPrivateIndex(session: Session): string {
  if (!/^(?:\*|index\.private\.md)$/m.test(ignoreRules(session) ?? "*"))
    appendFileSync(join(session.log, ".gitignore"), `${PRIVATE_INDEX}\n`);

  const index = renderIndex(session);
  writeAtomic(join(session.log, PRIVATE_INDEX), index);
  return index;
}

/** The first release went on adding rows to an index that it had committed. This stops that for each private log. */
export async function freezeCommittedIndexes(project: Project): Promise<void> {
  if (!project.gitDir) return;

  // Git may refuse a checkout that another user owns, and verify must work there too.
  const indexes = `:(glob)${WORKSPACE}/*/${LOG_FOLDER}/index.md`;
  const tracked = await gitAnswer(project.home, ["ls-files", "-z", "--", indexes]);

  for (const path of tracked?.split("\0").filter(Boolean) ?? []) {
    const session = sessionNamed(project, path.split("/")[1] ?? "");
    if (!isShared(session) && /^\*$/m.test(ignoreRules(session) ?? "")) startPrivateIndex(session);
  }
}

function ignoreRules({ log }: Session): string | undefined {
  return readText(join(log, ".gitignore"));
}
