import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { BUNDLES } from "../../../core/protocol/layout.ts";
import { UsageError } from "../../../platform/errors.ts";
import { ifPresent, isInside, relativePath } from "../../../platform/files.ts";
import type { SeatAccess } from "../seats/access.ts";
import { HIDDEN, matcher } from "../seats/hidden.ts";
import {
  asText,
  type CitableSource,
  listFiles,
  MAX_SOURCE_BYTES,
  textSource,
} from "../seats/sources.ts";

const MAX_FILES = 5000;
const MAX_BYTES = 64 * 2 ** 20;
const VIEWABLE = /\.(pdf|png|jpe?g|gif|webp)$/i;

/** An earlier panel's opinion would spoil a blind review. */
export const REPORTS = "committee-review-*.md";
/** What a folder or a change never brings along. */
export const isLeftOut = matcher([...HIDDEN, REPORTS, `/${BUNDLES}/*.cjs`]);

/** One file, one file's part of a change, or a description. */
export interface Material {
  /** What members cite it as. */
  name: string;
  /** What a member reads: text, or the bytes of a PDF or an image. */
  content: string | Buffer;
  /** The text shows its line numbers already, as a change does. */
  numbered?: boolean;
  /** What quotations are checked against. */
  sources: CitableSource[];
  /** Where members can read it in the project, if they can. */
  path?: string;
}

export interface Gathered {
  materials: Material[];
  leftOut: string[];
}

export function textMaterial(name: string, text: string): Material {
  const source = textSource(name, text);
  return { name, sources: [source], content: source.text };
}

/** A file that the user named. It may be outside the project. */
export function namedFile(root: string, path: string): Material {
  const name = relativePath(isInside(root, path) ? root : dirname(path), path);
  const real = realpathSync(path);
  const stats = statSync(real);
  if (!stats.isFile() || stats.size > MAX_SOURCE_BYTES)
    throw new UsageError(`${name} is not a file of at most 32 MB. Name an extract of it.`);

  const material = fileMaterial(root, real, name);
  if (material) return material;

  const format = /\.(xls\w?|ods|numbers|parquet|sav|dta|rds)$/i.test(name) ? "CSV" : "PDF or text";
  throw new UsageError(`Members cannot read ${name}. Save it as ${format}, and name that file.`);
}

/** The files of a folder, less what git ignores. A folder that git ignores or does not know is taken whole. */
export async function folderFiles(access: SeatAccess, folder: string): Promise<Gathered> {
  const known = await listFiles(folder).catch(() => []);
  return listedFiles(access, folder, known.length > 0 ? known : [...walk(folder)]);
}

export function listedFiles(access: SeatAccess, folder: string, paths: string[]): Gathered {
  const { root } = access;
  const gathered: Gathered = { materials: [], leftOut: [] };
  const top = isInside(root, folder) ? root : dirname(folder);
  let bytes = 0;

  for (const path of paths.toSorted()) {
    const name = relativePath(top, join(folder, path));
    const real = ifPresent(() => realpathSync(join(folder, path)));
    if (!real) continue;

    const stats = statSync(real);
    const isWithheld =
      isLeftOut(name) || isLeftOut(relativePath(top, real)) || access.isDenied(join(folder, path));
    const allowed = isInside(folder, real) && !isWithheld;
    const material =
      allowed && stats.isFile() && stats.size <= MAX_SOURCE_BYTES && fileMaterial(root, real, name);
    if (material) gathered.materials.push(material);
    else gathered.leftOut.push(name);
    bytes += material ? stats.size : 0;
    refuseTooLarge(paths.length, bytes);
  }

  return gathered;
}

export function refuseTooLarge(files: number, bytes: number): void {
  if (files <= MAX_FILES && bytes <= MAX_BYTES) return;
  throw new UsageError(
    `A target holds at most ${MAX_FILES} files and 64 MB. Name the part that matters.`,
  );
}

function fileMaterial(root: string, real: string, name: string): Material | undefined {
  const bytes = readFileSync(real);
  const text = asText(bytes);
  const path =
    isInside(root, real) && !isLeftOut(relativePath(root, real))
      ? relativePath(root, real)
      : undefined;
  if (text !== undefined) return { ...textMaterial(name, text), path };

  return VIEWABLE.test(name) ? { name, content: bytes, sources: [{ name }], path } : undefined;
}

function* walk(folder: string): Generator<string> {
  const folders = [""];
  let count = 0;
  for (const inner of folders) {
    for (const entry of readdirSync(join(folder, inner), { withFileTypes: true })) {
      if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
      refuseTooLarge(++count, 0);
      if (entry.isDirectory()) folders.push(join(inner, entry.name));
      else yield join(inner, entry.name);
    }
  }
}
