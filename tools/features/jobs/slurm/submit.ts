import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { UsageError } from "../../../platform/errors.ts";
import { decode } from "../../../platform/files.ts";
import { oneLine } from "../../../platform/text.ts";
import { batchScript, NOTES_FOLDER } from "./script.ts";

export interface Submission {
  id: string;
  cluster?: string;
  /** As given to sbatch. */
  options: string[];
  /** The indexes of an array, in Slurm's notation. */
  array?: string;
  /** The user chose where the output goes. */
  ownOutput: boolean;
}

/** These would run another command than the recorded one, or submit nothing, or hide the job's ID. */
const REFUSED = /^(?:--(?:wrap|wait|test-only|quiet|usage|version)(?:=|$)|-[WQV]$)/;
/** sbatch's own limit is a few megabytes. Anything larger is a program, not a batch script. */
const MAX_SCRIPT_BYTES = 4 * 2 ** 20;

/** Submits a command, or a batch script with its #SBATCH lines. Slurm's warnings go to `warn`. */
export async function submit(
  { dir, name, command }: { dir: string; name: string; command: string[] },
  options: string[],
  warn: (text: string) => void,
): Promise<Submission> {
  const script = adoptScript(dir, command);
  const words = [
    ...script.directives.flatMap((line) => line.replace(/\s#.*/, "").split(/\s+/).slice(1)),
    ...options,
  ];
  check(command, options, words);
  const given = (short: string, long: string, variable: string): string | undefined =>
    optionValue(options, short, long) ?? process.env[variable] ?? optionValue(words, short, long);
  const array = given("a", "array", "SBATCH_ARRAY_INX");
  const ownOutput = given("o", "output", "SBATCH_OUTPUT") !== undefined;
  const defaults = [
    ...(given("J", "job-name", "SBATCH_JOB_NAME") ? [] : [`--job-name=${name}`]),
    // Without appending, a requeued job would erase what its first attempt wrote.
    ...(ownOutput
      ? []
      : [
          `--output=${slurmLog(dir.replaceAll("%", "%%"), array ? "%a" : "")}`,
          "--open-mode=append",
        ]),
  ];
  const passTerm = /^R?BR?:(?:SIG)?(?:TERM|15)\b/.test(given("", "signal", "SBATCH_SIGNAL") ?? "");
  mkdirSync(join(dir, NOTES_FOLDER));
  const text = batchScript(dir, script.command, script.directives, passTerm);
  writeFileSync(join(dir, "batch.sh"), text);
  const { execa } = await import("execa");

  // On standard input, the script cannot be mistaken for the value of an option that lacks one.
  const result = await execa("sbatch", ["--parsable", ...defaults, ...options], {
    input: text,
    reject: false,
  });
  if (result.code === "ENOENT")
    throw new UsageError("sbatch is not on PATH. Submit from a login node, or drop --slurm.");

  const [, id, cluster] = /^(\d+)(?:;(\S+))?$/m.exec(result.stdout) ?? [];
  const said = oneLine(result.stderr, 1000);
  if (!id) throw new Error(`sbatch gave no job ID, so no run was recorded. ${said}`);
  if (said) warn(said);

  return { id, cluster, options, array, ownOutput };
}

export function slurmLog(dir: string, index: string): string {
  return join(dir, index ? `output-${index}.log` : "output.log");
}

/** Like sbatch, this takes a batch script as it is now, and needs no executable bit on it. */
function adoptScript(dir: string, command: string[]): { command: string[]; directives: string[] } {
  const [file = "", ...args] = command;
  const lines = scriptText(file).split(/\r?\n/);

  // sbatch reads no further than the first command.
  const firstCommand = lines.findIndex((line) => !/^\s*(?:#|$)/.test(line));
  const directives = lines.slice(0, firstCommand).filter((line) => /^#SBATCH\s/.test(line));
  const [, interpreter, argument] = /^#!\s*(\S+)\s*(.*\S)?/.exec(lines[0] ?? "") ?? [];
  if (!interpreter && directives.length === 0) return { command, directives };
  if (!interpreter)
    throw new UsageError(
      `${file} has #SBATCH lines but no interpreter. Start it with #!/bin/bash.`,
    );

  // Any other script stays where it is, since it may look for files beside itself.
  const path = directives.length > 0 ? join(dir, "script") : resolve(file);
  if (directives.length > 0) writeFileSync(path, lines.join("\n"));
  return { command: [interpreter, ...(argument ? [argument] : []), path, ...args], directives };
}

/** Refuses what would make Slurm run anything but the recorded command. `words` has the #SBATCH lines too. */
function check(command: string[], options: string[], words: string[]): void {
  // sbatch would take a word that belongs to no option as its script.
  const isValue = (at: number): boolean => /^(?:-\w|--[\w-]+)$/.test(options[at - 1] ?? "");
  const stray = options.find(
    (word, at) => !word.startsWith("-") && (!isValue(at) || scriptText(word).startsWith("#!")),
  );
  const refused = words.find((word) => REFUSED.test(word));
  if (stray !== undefined)
    throw new UsageError(
      `"${stray}" is not the value of an option. Put the command and its script after --.`,
    );
  if (refused)
    throw new UsageError(
      `run --slurm cannot pass on ${refused}. Leave it out, and put the command after --.`,
    );
  if (basename(command[0] ?? "") === "sbatch")
    throw new UsageError(
      "run --slurm calls sbatch itself. Put sbatch's options before -- and the script after it.",
    );
}

function scriptText(path: string): string {
  const stats = existsSync(path) ? statSync(path) : undefined;
  return stats?.isFile() && stats.size <= MAX_SCRIPT_BYTES ? decode(readFileSync(path)) : "";
}

/** The last value of an option, in any of its four spellings. */
function optionValue(words: string[], short: string, long: string): string | undefined {
  const values = words.flatMap((word, at) => {
    if (word === `--${long}` || (short && word === `-${short}`)) return words[at + 1] ?? [];
    if (word.startsWith(`--${long}=`)) return word.slice(long.length + 3);
    return short && word.startsWith(`-${short}`) ? word.slice(2) : [];
  });
  return values.at(-1)?.replace(/^["']|["']$/g, "");
}
