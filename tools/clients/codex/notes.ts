import { rmSync } from "node:fs";
import { join } from "node:path";
import { listFolder, readText, writeAtomic } from "../../platform/files.ts";
import { type Project, privatePath } from "../../platform/project.ts";

/** Each is kept by the subagent's name, which is its ID in multi-agent v1 and its path in v2. */
export interface Notes {
  /** The call that started it. */
  call: NoteStore<{ thread: string; agent: string }>;
  child: NoteStore<{ id: string; transcript: string }>;
  /** A prompt that it has yet to get. */
  brief: NoteStore<{ thread: string; text: string }>;
  /** It has work whose end nobody has seen. `after` is the turn that had ended when that work was given. */
  busy: NoteStore<{ after?: string }>;
  /** By its thread: work that the client has not taken. It becomes a `busy` note when it does. */
  asked: NoteStore<{ after?: string }>;
}

interface NoteStore<Note> {
  get(name: string): Note | undefined;
  set(name: string, note: Note): void;
  remove(name: string): void;
  names(): string[];
}

/**
 * What one hook of a conversation leaves for a later one, since no payload names both a reply and its prompt. Hooks
 * run at the same time, so each note is a file of its own.
 */
export function openNotes(project: Project, conversation: string): Notes {
  const store = <Note>(kind: keyof Notes): NoteStore<Note> => {
    const folder = privatePath(project, "codex", encodeURIComponent(conversation), kind) ?? "";
    const file = (name: string): string => join(folder, `${encodeURIComponent(name)}.json`);
    return {
      get: (name) => JSON.parse(readText(file(name)) ?? "null") ?? undefined,
      set: (name, note) => writeAtomic(file(name), JSON.stringify(note), 0o600),
      remove: (name) => rmSync(file(name), { force: true }),
      names: () =>
        listFolder(folder).flatMap((name) =>
          name.endsWith(".json") ? decodeURIComponent(name.slice(0, -5)) : [],
        ),
    };
  };
  return {
    call: store("call"),
    child: store("child"),
    brief: store("brief"),
    busy: store("busy"),
    asked: store("asked"),
  };
}
