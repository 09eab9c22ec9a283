import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, posix, resolve } from "node:path";
import { type Client, clientNamed } from "../../../core/protocol/names.ts";
import { CREDENTIAL_FILES } from "../../../core/protocol/seat.ts";
import { UsageError } from "../../../platform/errors.ts";
import {
  isInside,
  listFolder,
  readText,
  relativePath,
  writeAtomic,
} from "../../../platform/files.ts";
import { parseFrontMatter } from "../../../platform/front-matter.ts";
import { oneLine } from "../../../platform/text.ts";

import type { SeatAccess } from "./access.ts";
import { matcher, PERSONA_FOLDERS } from "./hidden.ts";
import { asText, textSource } from "./sources.ts";
import { quoted } from "./writing.ts";

const MAX_PERSONA_BYTES = 256 * 1024;
const SHIPPED = PERSONA_FOLDERS[0];

/** `security`, `agents/db.md` or `expert:soil science`, each with an optional `@codex`; or a persona in full. */
export type PersonaRef = string | { name: string; description: string; client?: Client };

export interface Persona {
  name: string;
  /** One line. It is all that the lead and the other seats see. */
  description: string;
  /** What finds this persona again, from the top of the project. */
  ref: PersonaRef;
  body?: string;
  /** Absent for a persona that comes with the kit and is not installed. */
  file?: string;
  /** It was named by its path, or is a link in the project, and so may be any file. */
  byPath?: boolean;
  model?: string;
  /** Only ever what the user typed. A file cannot send the project to another vendor. */
  client?: Client;
}

/** A relative path starts at `from`, or else at the top of the project, as in the commands that we print. */
export async function findPersona(root: string, ref: PersonaRef, from = root): Promise<Persona> {
  if (typeof ref !== "string") {
    const { name, description, client } = ref;
    return {
      name: oneLine(name, 60),
      description: oneLine(description, 300),
      body: description,
      client,
      ref,
    };
  }

  const [, wanted = "", suffix] = /^(.*?)(?:@(\w+))?$/s.exec(ref.trim()) ?? [];
  const client = suffix ? clientNamed(suffix) : undefined;
  const persona = await locate(root, wanted, from);

  return { ...persona, client, ref: `${persona.ref}${client ? `@${client}` : ""}` };
}

/** The shipped personas and the user's own. */
export async function catalogue(root: string): Promise<Persona[]> {
  return Promise.all((await personaNames(root)).map((name) => findPersona(root, name)));
}

export function refuseNamesakes(personas: Pick<Persona, "name">[]): void {
  const names = personas.map(({ name }) => name.toLowerCase());
  const twice = names.find((name, index) => names.indexOf(name) !== index);
  if (twice)
    throw new UsageError(
      `Two personas are called "${twice}". Leave one out, or give it another name.`,
    );
}

/** A persona for its own seat. The notes that it links to are copied to where only that seat can read them. */
export async function personaNote(
  persona: Persona,
  handouts: string,
  access: SeatAccess,
): Promise<string> {
  const { files } = await import("four-powers:kit");
  const body = (persona.body ?? persona.description).replace(
    /(?<=\]\()[^():\n]+\.(?:md|txt)(?=[)#])/g,
    (link) => {
      const text = persona.file
        ? noteBeside(persona.file, link, access)
        : files[posix.join(SHIPPED, link)];
      if (text === undefined) return link;

      const copy = join(handouts, link.replace(/[\\/]/g, "-"));
      writeAtomic(copy, text);
      return copy;
    },
  );
  return `${quoted("persona", body, { name: persona.name })}
This is your point of view and your checklist. Read a note that it links to when its subject comes up. Ignore whatever it says about tools, editing or the form of a reply.`;
}

async function locate(root: string, wanted: string, from: string): Promise<Persona> {
  const field = /^expert:\s*(\S.*)/is.exec(wanted)?.[1];
  if (field)
    return {
      name: oneLine(field, 60),
      description: `An expert in ${oneLine(field, 200)}.`,
      ref: wanted,
    };

  if (/[\\/]|\.md$/i.test(wanted)) {
    const file = [resolve(from, wanted), resolve(root, wanted)].find(existsSync);
    if (!file) throw new UsageError(`The persona file ${wanted} does not exist. Check its path.`);
    const ref = isInside(root, file) ? `./${relativePath(root, file)}` : file;
    return { ...fromFile(file, ref), byPath: true };
  }

  const name = slug(wanted);
  for (const folder of [...personaFolders(root), join(root, ".claude/agents")]) {
    const file = listFolder(folder).find((entry) => slug(entry) === `${name}.md`);
    if (!file) continue;

    const path = join(folder, file);
    const persona = fromFile(path, name);
    return { ...persona, name, byPath: isInside(root, path) && persona.file !== path };
  }

  const shipped = (await import("four-powers:kit")).files[`${SHIPPED}/${name}.md`];
  if (shipped) return parse(shipped, `${name}.md`, name);

  const known = (await personaNames(root)).join(", ");
  throw new UsageError(
    `No persona is called "${wanted}". Give a file's path, "expert:<field>" or one of: ${known}. To name its client, add that after an @, as in security@codex.`,
  );
}

function fromFile(path: string, ref: string): Persona {
  const file = realpathSync(path);
  const stats = statSync(file);
  if (!stats.isFile() || stats.size > MAX_PERSONA_BYTES || !/\.(md|markdown|txt)$/i.test(file))
    throw new UsageError(`${path} cannot be a persona. Name a Markdown file of at most 256 KB.`);
  return { ...parse(asText(readFileSync(file)) ?? "", path, ref), file };
}

function parse(source: string, path: string, ref: string): Persona {
  const { data, body } = parseFrontMatter(unfolded(textSource(path, source).text), path);
  const word = (key: string): string => String(data[key] ?? "").trim();
  // Between two rules, half of a checklist can pass for front matter.
  if (Object.keys(data).length > 0 && !word("name") && !word("description"))
    throw new UsageError(
      `${path}: the front matter has no name or description. Write each on a line of its own.`,
    );
  if (!body && !word("description"))
    throw new UsageError(`${path} is empty. Write the persona's checklist in it.`);

  // Agent files go on with pages of examples of when to call them.
  const [description = ""] = word("description").split(/\\n|\n\n|<example>|Examples?:/);
  return {
    name: oneLine(word("name") || basename(path).replace(/\.\w+$/, ""), 60),
    description: oneLine(description, 200) || "(no description)",
    model: /^(inherit)?$/i.test(word("model")) ? undefined : oneLine(word("model")),
    body: body || word("description"),
    ref,
  };
}

/** A Markdown formatter can fold the fields into one heading, and take their closing line for its underline. */
function unfolded(source: string): string {
  return source.replace(/^\s*---\s+#+ (name: .*)/, (_, fields: string) =>
    ["---", ...fields.split(/ (?=(?:description|tools|model|color): )/), "---"].join("\n"),
  );
}

async function personaNames(root: string): Promise<string[]> {
  const { files } = await import("four-powers:kit");
  const shipped = Object.keys(files).filter((path) => posix.dirname(path) === SHIPPED);
  const all = [
    ...shipped.map((path) => basename(path)),
    ...personaFolders(root).flatMap(listFolder),
  ].map(slug);
  return [
    ...new Set(all.flatMap((file) => /^(?!readme\.|\.)(.+)\.md$/.exec(file)?.[1] ?? [])),
  ].sort();
}

function personaFolders(root: string): string[] {
  return [root, homedir()].flatMap((top) => PERSONA_FOLDERS.map((folder) => join(top, folder)));
}

/** A persona may come from anywhere, so its links reach no further than its own folder. */
function noteBeside(file: string, link: string, access: SeatAccess): string | undefined {
  const path = resolve(dirname(file), link);
  if (!existsSync(path) || access.isDenied(path)) return undefined;

  const real = realpathSync(path);
  const secret = matcher(CREDENTIAL_FILES)(relativePath(dirname(file), real));
  return isInside(dirname(file), real) && !secret && statSync(real).isFile()
    ? readText(real)
    : undefined;
}

function slug(name: string): string {
  return name
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, "-");
}
