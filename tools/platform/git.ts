import { isUtf8 } from "node:buffer";
import { errorCode } from "./errors.ts";

/** A byte of a file's name that is no UTF-8 is kept as one of these lone surrogates, which JSON can hold. */
const RAW_BYTES = /([\udc80-\udcff])/u;
const RAW_OFFSET = 0xdc00;

export interface GitOptions {
  input?: string | Uint8Array;
  env?: Record<string, string>;
}

/** Git's output as bytes. Hooks call this, so it uses Node's own launcher: loading execa takes as long as starting Node. */
export async function gitBytes(
  cwd: string,
  args: string[],
  { input, env }: GitOptions = {},
): Promise<Buffer> {
  const { execFile } = await import("node:child_process");
  const options = {
    cwd,
    env: { ...process.env, ...env },
    encoding: "buffer",
    maxBuffer: 2 ** 30,
  } as const;
  return new Promise((resolve, reject) => {
    const child = execFile("git", args, options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const missing =
        errorCode(error) === "ENOENT" && `git is not on PATH, or ${cwd} does not exist.`;
      const cause = missing || `${stderr}`.trim() || `${stdout}`.trim() || error.message;
      reject(new Error(`git ${args.find((word) => /^[a-z][a-z-]*$/.test(word))} failed: ${cause}`));
    });
    // Git may exit before it reads its input. Its exit status then tells why.
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** Git's output without the final newline. */
export async function git(cwd: string, args: string[], options?: GitOptions): Promise<string> {
  return (await gitBytes(cwd, args, options)).toString().replace(/\n$/, "");
}

/** For questions that git answers with a failure, such as an unset key or an unknown revision. */
export function gitAnswer(
  cwd: string,
  args: string[],
  options?: GitOptions,
): Promise<string | undefined> {
  return git(cwd, args, options).catch(() => undefined);
}

/** The records of a command that was given `-z`. Open a path from them with `onDisk`, since it may be no UTF-8. */
export async function gitList(
  cwd: string,
  args: string[],
  options?: GitOptions,
): Promise<string[]> {
  const output = await gitBytes(cwd, args, options);
  const records = isUtf8(output)
    ? output.toString().split("\0")
    : output.toString("latin1").split("\0").map(decodeName);
  if (records.at(-1)?.trim() === "") records.pop();
  return records.includes("") ? records.filter(Boolean) : records;
}

/** Where a file that git listed is, in the form that `node:fs` needs. */
export function onDisk(root: string, path: string): string | Buffer {
  // Git's paths need no tidying, and `join` is slow over thousands of them.
  const file = path ? `${root}/${path}` : root;
  return RAW_BYTES.test(file) ? nameBytes(file) : file;
}

/** The bytes of a name from `gitList`. */
export function nameBytes(name: string): Buffer {
  const pieces = name.split(RAW_BYTES);
  return Buffer.concat(
    pieces.map((piece, i) =>
      i % 2 ? Buffer.of(piece.charCodeAt(0) - RAW_OFFSET) : Buffer.from(piece),
    ),
  );
}

/** The content of each named object, such as HEAD:README.md, from one process. Undefined where there is none. */
export async function gitBlobs(cwd: string, names: string[]): Promise<(Buffer | undefined)[]> {
  if (names.some((name) => name.includes("\n")))
    throw new Error("A file's name holds a line break. Rename it.");
  const output = await gitBytes(cwd, ["cat-file", "--batch"], {
    input: nameBytes(`${names.join("\n")}\n`),
  });
  let at = 0;
  return names.map(() => {
    const start = output.indexOf("\n", at) + 1;
    const size = /^\w+ \w+ (\d+)\n$/.exec(output.toString("latin1", at, start))?.[1];
    at = size ? start + Number(size) + 1 : start;
    return size ? output.subarray(start, at - 1) : undefined;
  });
}

function decodeName(latin1: string): string {
  const bytes = Buffer.from(latin1, "latin1");
  if (isUtf8(bytes)) return bytes.toString();
  return latin1.replace(/[\x80-\xff]/g, (byte) =>
    String.fromCharCode(RAW_OFFSET + byte.charCodeAt(0)),
  );
}
