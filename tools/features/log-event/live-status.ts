import { join } from "node:path";
import { isShared } from "../../core/archive/index-view.ts";
import { entryFolder, type Session, UUID } from "../../core/archive/session.ts";
import { readBackwards } from "../../core/archive/tail.ts";
import { listFolder, readText, writeAtomic } from "../../platform/files.ts";
import { gitAnswer } from "../../platform/git.ts";
import { withLock } from "../../platform/lock.ts";
import { markdownText } from "../../platform/text.ts";

const LAST_EVENT = /^([ \t>*_-]*last event[*_]*:(?:[*_]+(?=\s|$))?).*$/im;

export function liveStatusPath({ dir, name }: Session): string {
  const present = listFolder(dir).find((file) => /^live_status.*\.md$/i.test(file));
  return join(dir, present ?? `live_status_${UUID.exec(name)?.[0] ?? name}.md`);
}

/** Sets the `Last event:` line to the session's newest entry, and leaves the rest of the file alone. */
export async function updateLiveStatus(
  session: Session,
  { committing = false } = {},
): Promise<string | undefined> {
  const path = liveStatusPath(session);
  const isCommitted = async (): Promise<boolean> =>
    Boolean(await gitAnswer(session.dir, ["ls-files", "--", path]));
  if (!committing && isShared(session) && (await isCommitted()))
    return "the status file is committed, so it changes only together with --commit";

  await withLock(path, () => {
    const [entry] = readBackwards(session);
    const words = entry && [
      entryFolder(entry.seq),
      entry.agent,
      entry.type,
      entry.task,
      entry.event,
      entry.verdict,
    ];
    const event = words
      ? markdownText(`${words.filter(Boolean).join(" ")}: ${entry.summary}`)
      : "none";
    const text = readText(path) ?? "# Live status\n\n";
    const end = text.includes("\r\n") ? "\r\n" : "\n";
    const whole = LAST_EVENT.test(text)
      ? text
      : `${text}${text.endsWith("\n") ? "" : end}Last event:${end}`;
    writeAtomic(
      path,
      whole.replace(LAST_EVENT, (_, label) => `${label} ${event}`),
    );
  });
  return undefined;
}
