import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../../../platform/errors.ts";
import { isInside, realPath, writeAtomic } from "../../../platform/files.ts";
import { listSome } from "../../../platform/text.ts";
import type { SeatAccess } from "../seats/access.ts";
import { asText } from "../seats/sources.ts";
import { joined, quoted } from "../seats/writing.ts";
import type { Material } from "./material.ts";
import type { ReviewTarget } from "./target.ts";

export const CONTEXT_FILE = ".claude/committee-context.md";
/** About 40,000 tokens. What is sent at once saves each member a round of reading. */
const INLINE_BYTES = 150_000;
const MAX_CONTEXT_BYTES = 100_000;

/** The project's standing notes for every panel, as part of a briefing. */
export function readContext(access: SeatAccess): string[] {
  const file = join(access.root, CONTEXT_FILE);
  if (!existsSync(file) || access.isDenied(file)) return [];
  // Nobody names this file, so a repository must not be able to make it a link to the user's own.
  if (!isInside(access.root, realPath(file)))
    throw new UsageError(`${CONTEXT_FILE} leads out of the project. Replace the link with a copy.`);
  access.requireReadable(file);

  const bytes = readFileSync(file);
  if (bytes.length > MAX_CONTEXT_BYTES)
    throw new UsageError(`${CONTEXT_FILE} is over 100 KB, and goes to every member. Shorten it.`);

  const text = asText(bytes)?.trim();
  const use =
    "The project keeps these known issues, decisions and limits of scope. Raise one only with something new.";
  return text ? [`${quoted("context", text)}\n${use}`] : [];
}

/**
 * The target for one member. What is not sent and cannot be read in the project is copied to its handouts. A folder or
 * a change may hold the files of `personas`, which stay with their own seats.
 */
export function targetText(target: ReviewTarget, handouts: string, personas: string[]): string {
  const { understood, isChange } = target;
  const withheld =
    target.materials.length > 1
      ? target.materials.filter(({ name }) => personas.includes(name))
      : [];
  const materials = target.materials.filter((material) => !withheld.includes(material));
  const leftOut = [...target.leftOut, ...withheld.map(({ name }) => name)];
  const sent: string[] = [];
  const listed: string[] = [];
  let room = INLINE_BYTES;

  for (const [index, material] of materials.entries()) {
    const { name, content } = material;
    const text =
      typeof content === "string" &&
      content.length <= room &&
      (material.numbered ? content : withNumbers(content));
    if (text !== false && text.length <= room) {
      sent.push(quoted("material", text, { name }));
      room -= text.length;
    } else if (material.path === name) listed.push(`- ${name}`);
    else listed.push(`- ${name}: read ${handOut(material, join(handouts, `target-${index}`))}`);
  }

  const parts = [
    `The target is ${understood}.`,
    isChange &&
      "In a change, + marks an added line and - a removed one. Numbers are those after the change. The files on disk may be at another revision.",
    leftOut.length > 0 &&
      `These are part of it, but are withheld or unreadable: ${listSome(leftOut, 20)}.`,
    ...sent,
    listed.length > 0 &&
      `These belong to the target too. Read them yourself, and cite them by the name before any colon:\n${listed.join("\n")}`,
  ];

  return joined(parts, "\n\n");
}

/** Enough of the target to choose a panel by. */
export function targetOutline({ materials, understood }: ReviewTarget): string {
  const names = materials.slice(0, 200).map(({ name }) => name);
  const texts = materials.filter(({ content }) => typeof content === "string").slice(0, 12);
  const openings = texts.map(({ name, content }) =>
    quoted("opening", `${content.slice(0, 16_000 / texts.length)}`, { name }),
  );
  return [`The target is ${understood}. It holds: ${names.join(", ")}.`, ...openings].join("\n\n");
}

function withNumbers(text: string): string {
  return text
    .replace(/\n$/, "")
    .split("\n")
    .map((line, index) => `${index + 1}\t${line}`)
    .join("\n");
}

function handOut({ name, content }: Material, folder: string): string {
  // A pull request chooses its own file names.
  const copy = join(folder, name.replace(/(^|[\\/])\.+(?=[\\/]|$)/g, "$1_"));
  writeAtomic(copy, content);
  return copy;
}
