import { existsSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../../../platform/errors.ts";
import { isInside, sha256 } from "../../../platform/files.ts";
import { listSome, oneLine, plural } from "../../../platform/text.ts";
import type { SeatAccess } from "../seats/access.ts";
import { gitChange, pullRequest, uncommitted } from "./changes.ts";
import {
  folderFiles,
  type Gathered,
  type Material,
  namedFile,
  refuseTooLarge,
  textMaterial,
} from "./material.ts";

export const NO_TARGET =
  'What should the committee review? Name files, a folder, a git range, a pull request or "uncommitted", or describe it.';
const PULL_REQUEST = /^(?:(?:PR ?)?#?(\d+)|(https:\/\/[^\s/]+\/[^\s/]+\/[^\s/]+\/pull\/\d+)\S*)$/i;
const COMMIT = /^(HEAD([~^]\d*)*|[0-9a-f]{7,40})$/;
const RANGE = /^(?!\.\.\/)\S*[\w^~}]\.{2,3}\S*$/;
/** A word that can only be meant as a path. */
const PATH = /^\S*(\/|\\|\w\.\p{L}\w*$)\S*$/u;

export interface ReviewTarget extends Gathered {
  /** How it was understood, in words. */
  understood: string;
  /** Whether it is more than a description. */
  concrete: boolean;
  /** Whether part of it is a change, which the files on disk need not show. */
  isChange: boolean;
  bytes: number;
  digest: string;
}

interface Part extends Gathered {
  what: string;
  isChange?: boolean;
}

/** Leading words that name something are targets. The rest is a description, in which only the project's paths count. */
export async function resolveTarget(
  access: SeatAccess,
  from: string,
  given: string[],
): Promise<ReviewTarget> {
  const words = given.map((word) => word.trim()).filter(Boolean);
  if (/^PR$/i.test(words[0] ?? "") && PULL_REQUEST.test(words[1] ?? "")) words.shift();
  if (words.length === 0) throw new UsageError(NO_TARGET);

  const parts: Part[] = [];
  const said: string[] = [];

  for (const [index, word] of words.entries()) {
    // "3 arms of 20 mice" begins with no pull request.
    const counts =
      /^\d+$/.test(word) && /^\S+$/.test(words[index + 1] ?? "") && given.length === words.length;
    const leads = said.length === 0 && !counts;
    const mentioned = PATH.test(word) && isInside(access.root, resolve(from, word));
    const part = leads
      ? await leading(access, from, word)
      : mentioned && (await onDisk(access, from, word));
    if (part) parts.push(part);
    if (!part || !leads) said.push(word);
  }

  const empty = parts.find(({ materials }) => materials.length === 0);
  if (empty)
    throw new UsageError(
      `There is nothing that members could read in ${empty.what}. Name another target.`,
    );

  const description = said.join(" ");
  if (parts.length === 0 && /^[\w.-]+$/.test(description))
    throw new UsageError(
      `${description} is no file, folder or commit. Name a branch as a range, such as main..work, and describe a target in several words.`,
    );

  const materials = [
    ...(description ? [textMaterial("description", description)] : []),
    ...distinct(parts.flatMap((part) => part.materials)),
  ];

  const bytes = materials.reduce((sum, { content }) => sum + content.length, 0);
  refuseTooLarge(materials.length, 0);

  const whats = parts.map(({ what }) => what);
  const told =
    description &&
    `${whats.length > 0 ? ", with the note" : "the description"} "${oneLine(description, 200)}"`;
  return {
    materials,
    leftOut: parts.flatMap(({ leftOut }) => leftOut),
    understood: listSome(whats, 8) + told,
    concrete: parts.length > 0,
    isChange: parts.some(({ isChange }) => isChange),
    bytes,
    digest: sha256(materials.map(({ name, content }) => name + sha256(content)).join()),
  };
}

async function leading(access: SeatAccess, from: string, word: string): Promise<Part | undefined> {
  const local = await onDisk(access, from, word);
  if (local) return local;

  const [, number, url] = PULL_REQUEST.exec(word) ?? [];
  const commits = COMMIT.test(word) || RANGE.test(word) ? await gitChange(access, word) : undefined;
  if (commits)
    return change(`${RANGE.test(word) ? "the git range" : "the commit"} ${word}`, commits);

  if (number || url) {
    const fetched = await pullRequest(access, number ?? `${url}`);
    return change(`pull request ${number ?? url}, "${oneLine(fetched.title, 100)}"`, fetched, 1);
  }
  if (/^uncommitted$/i.test(word)) return change("the uncommitted work", await uncommitted(access));
  if (RANGE.test(word))
    throw new UsageError(`Git does not know the range ${word}. Check the names at both ends.`);
  if (
    PATH.test(word) ||
    (/^[^\n]{1,200}\.(pdf|csv|tsv|docx|xlsx)$/i.test(word) && word.split(" ").length < 5)
  )
    throw new UsageError(
      `${word} does not exist. Check the path. A description goes in quotes, as one argument.`,
    );

  return undefined;
}

async function onDisk(access: SeatAccess, from: string, word: string): Promise<Part | undefined> {
  const path = resolve(from, word);
  if (!existsSync(path)) return undefined;

  access.requireReadable(path);
  if (statSync(path).isDirectory()) {
    const files = await folderFiles(access, realpathSync(path));
    return { ...files, what: `the folder ${word} (${plural(files.materials.length, "file")})` };
  }

  const file = namedFile(access.root, path);
  return { materials: [file], leftOut: [], what: `the file ${file.name}` };
}

function change(what: string, files: Gathered, besides = 0): Part {
  return {
    ...files,
    what: `${what} (${plural(files.materials.length - besides, "changed file")})`,
    isChange: true,
  };
}

function distinct(materials: Material[]): Material[] {
  return [...new Map(materials.map((material) => [material.path ?? material, material])).values()];
}
