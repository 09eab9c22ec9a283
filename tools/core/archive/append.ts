import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { explain, UsageError } from "../../platform/errors.ts";
import { decode, ifPresent, sha256 } from "../../platform/files.ts";
import { oneLine } from "../../platform/text.ts";
import {
  type Entry,
  type Event,
  type Fields,
  FORMAT,
  MAX_MESSAGE_BYTES,
} from "../protocol/entry.ts";
import { backUpEntries, claimNumber } from "./backup.ts";
import { extendIndex } from "./index-view.ts";
import { readEntry } from "./read.ts";
import { createIncoming, createSession, entryFolder, isCreated, type Session } from "./session.ts";
import { lastNumber } from "./tail.ts";

export interface AppendOptions {
  /** The `share` setting, which matters when this creates the session. */
  share?: boolean;
  /** The entry's time is later than this one, even if the clock has stepped back. */
  after?: string;
}

export interface Appended {
  entry: Entry;
  /** What failed after the entry itself was safe. `verify` repairs these. */
  failures: string[];
}

/** Adds an entry to a session. Any number of processes may do so at once, and any of them may die at any point. */
export function append(
  session: Session,
  fields: Fields,
  message: string | Uint8Array,
  options: AppendOptions = {},
): Appended {
  const bytes = typeof message === "string" ? Buffer.from(message) : message;
  checkSize(bytes.length);
  if (!isCreated(session)) createSession(session, options.share ?? false);

  const event = publish(
    session,
    { ...fields, summary: summarise(fields.summary, bytes) },
    bytes,
    options.after,
  );
  const failures: string[] = [];

  for (const [step, run] of [
    ["backup", backUpEntries],
    ["index row", extendIndex],
  ] as const) {
    try {
      run(session, event.seq);
    } catch (error) {
      failures.push(`${step}: ${explain(error)}`);
    }
  }

  return { entry: { ...event, session: session.name }, failures };
}

export function checkSize(bytes: number): void {
  if (bytes <= MAX_MESSAGE_BYTES) return;
  throw new UsageError(
    `A message holds at most ${MAX_MESSAGE_BYTES / 2 ** 20} MB. Keep it as a file and log its path.`,
  );
}

function publish(session: Session, fields: Fields, bytes: Uint8Array, after = ""): Event {
  const incoming = createIncoming(session.log);
  try {
    const digest = sha256(bytes);
    writeFileSync(join(incoming, "message.md"), bytes, { flush: true });
    if (!readFileSync(join(incoming, "message.md")).equals(bytes))
      throw new Error("The copy differs from the message.");
    for (let seq = lastNumber(session) + 1; ; seq = lastNumber(session, seq) + 1) {
      const event = seal(session, seq, { ...fields, sha256: digest }, after);
      writeFileSync(join(incoming, "event.json"), `${JSON.stringify(event, null, 2)}\n`, {
        flush: true,
      });
      if (claimNumber(incoming, session.log, seq)) return event;
    }
  } catch (error) {
    rmSync(incoming, { recursive: true, force: true });
    throw error;
  }
}

function seal(
  session: Session,
  seq: number,
  fields: Fields & { sha256: string },
  after: string,
): Event {
  const previousBytes = ifPresent(() =>
    readFileSync(join(session.log, entryFolder(seq - 1), "event.json")),
  );
  const previous = previousBytes && readEntry(session, seq - 1);
  const earlier = [after, typeof previous === "object" ? previous.time : ""].filter(Boolean);
  const time = new Date(
    Math.max(Date.now(), ...earlier.map((moment) => Date.parse(moment) + 1)),
  ).toISOString();
  const body = {
    format: FORMAT,
    seq,
    time,
    ...fields,
    prev: previousBytes ? sha256(previousBytes) : null,
  } as const;

  return { ...body, hash: sha256(JSON.stringify(body)) };
}

/** The writer's summary, or else the first line that says something. */
function summarise(given: string | undefined, bytes: Uint8Array): string {
  if (given) return oneLine(given, 500);

  const lines = decode(bytes.subarray(0, 4096)).split("\n");
  return oneLine(
    lines.find(
      (line) =>
        /[A-Za-z\d\u00c0-\uffff]/.test(line) &&
        !/^\W*((?:task|session(?:'s)? folder)\W*:.*|result\W*)$/i.test(line),
    ) ?? "",
    120,
  );
}
