import { isUtf8 } from "node:buffer";
import { readFileSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { isInside, relativePath } from "../../../platform/files.ts";
import { gitList } from "../../../platform/git.ts";
import { type PathTest, type ReadLimits, unreadableMatcher } from "./hidden.ts";

export const MAX_SOURCE_BYTES = 32 * 2 ** 20;

/** Something that can be cited. */
export interface CitableSource {
  name: string;
  /** With LF line ends. Absent for what is not text. */
  text?: string;
  /** The number of each line, where they have gaps as in a diff. */
  numbers?: number[];
}

export function textSource(name: string, text: string): CitableSource & { text: string } {
  return { name, text: text.replace(/\r\n?/g, "\n") };
}

/** A file's text, also as a spreadsheet saves it: UTF-16, or an older Windows encoding. Undefined if it is not text. */
export function asText(bytes: Buffer): string | undefined {
  const wide = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)];
  if (wide) return new TextDecoder(wide).decode(bytes);
  if (bytes.includes(0) || bytes.toString("latin1", 0, 5) === "%PDF-") return undefined;
  return new TextDecoder(isUtf8(bytes) ? "utf-8" : "windows-1252").decode(bytes);
}

/** The project's files, as far as a seat may read them. */
export class ProjectFiles {
  readonly root: string;
  readonly hidden: string[];
  private readonly isHidden: PathTest;
  private readonly read = new Map<string, CitableSource | undefined>();
  private listed?: Promise<string[]>;

  constructor(limits: ReadLimits) {
    this.root = limits.root;
    this.hidden = limits.hidden;
    this.isHidden = unreadableMatcher(limits);
  }

  /** The files that a cited path can mean: itself, or else those whose path ends in it. */
  async find(cited: string): Promise<CitableSource[]> {
    const path = cited.replaceAll("\\", "/");
    const exact = this.file(path);
    if (exact) return [exact];

    this.listed ??= listFiles(this.root).catch(() => []);
    const namesakes = (await this.listed).filter((name) => name.endsWith(`/${path}`));
    return namesakes.slice(0, 50).flatMap((name) => this.file(name) ?? []);
  }

  private file(path: string): CitableSource | undefined {
    if (!this.read.has(path)) this.read.set(path, this.load(path));
    return this.read.get(path);
  }

  private load(path: string): CitableSource | undefined {
    try {
      const real = realpathSync(resolve(this.root, path));
      const name = relativePath(this.root, real);
      const stats = statSync(real);
      if (!isInside(this.root, real) || this.isHidden(name) || !stats.isFile()) return undefined;

      const text = stats.size > MAX_SOURCE_BYTES ? undefined : asText(readFileSync(real));
      return text === undefined ? { name } : textSource(name, text);
    } catch {
      // A model made this path up, so any error only says that it names no file.
      return undefined;
    }
  }
}

/** The files under a folder that git tracks or would offer to track. */
export function listFiles(folder: string): Promise<string[]> {
  return gitList(folder, [
    "ls-files",
    "-z",
    "--cached",
    "--others",
    "--exclude-standard",
    "--deduplicate",
  ]);
}
