import { UsageError } from "../../platform/errors.ts";
import { shellQuote } from "../../platform/text.ts";

export const DEFAULT_MIN_GAIN = 0.02;
const MAX_ROWS = 100;

export const SIDES = ["baseline", "candidate"] as const;
export type SideName = (typeof SIDES)[number];

/** What the user asked `compare` for. */
export interface ComparisonRequest {
  command: string[];
  /** A shell line that is the baseline, in place of other code. */
  against?: string;
  base?: string;
  setup?: string;
  check?: string;
  each: Parameter[];
  /** From the folder that the command runs in. */
  link: string[];
  metric?: string;
  higherIsBetter: boolean;
  tolerance?: number;
  minGain: number;
  /** Seconds, for all rows together. */
  maxTime?: number;
}

export interface Parameter {
  name: string;
  values: string[];
}

/** The shell lines of one row, with its values filled in. */
export interface RowCommands extends Record<SideName, string> {
  label: string;
  setup?: string;
  check?: string;
}

/** Refuses a request that contradicts itself, before anything is copied. */
export function checkRequest(request: ComparisonRequest): void {
  const { against, base, command, setup, check, each, metric, higherIsBetter, tolerance } = request;
  if (against !== undefined && base !== undefined)
    throw new UsageError(
      "--against compares two commands on the same code, so it takes no --base. Leave one out.",
    );
  if (higherIsBetter && metric === undefined)
    throw new UsageError(
      "--higher-is-better needs --metric. Without one, wall time is measured, and lower is better.",
    );
  if (tolerance !== undefined && metric !== undefined && check === undefined)
    throw new UsageError(
      "With --metric only the output of --check is compared. Add --check, or drop --tolerance.",
    );

  const lines = [...command, against, setup, check];
  for (const parameter of each) {
    const { name } = parameter;
    if (each.find((other) => other.name === name) !== parameter)
      throw new UsageError(
        `--each names ${name} twice. Give all its values at once: --each ${name}=1,2`,
      );
    if (!lines.some((line) => line?.includes(`{${name}}`)))
      throw new UsageError(
        `--each sets ${name}, but no command uses it. Write {${name}} where the value belongs.`,
      );
  }

  const rows = each.reduce((count, { values }) => count * values.length, 1);
  if (rows > MAX_ROWS)
    throw new UsageError(
      `--each makes ${rows} rows, and the limit is ${MAX_ROWS}. Give fewer values.`,
    );
}

/** One row for each combination of the `--each` values. */
export function rowsOf({ command, against, setup, check, each }: ComparisonRequest): RowCommands[] {
  let combinations: [string, string][][] = [[]];
  for (const { name, values } of each)
    combinations = combinations.flatMap((chosen) =>
      values.map((value): [string, string][] => [...chosen, [name, value]]),
    );

  return combinations.map((chosen) => {
    const values = new Map(chosen);
    const fill = (text: string): string =>
      text.replace(/\{(\w+)\}/g, (whole, name) => values.get(name) ?? whole);
    const candidate = isShellLine(command)
      ? fill(command.join(""))
      : command.map(fill).map(shellQuote).join(" ");
    return {
      label: chosen.map(([name, value]) => `${name}=${value}`).join(" "),
      baseline: against === undefined ? candidate : fill(against),
      candidate,
      setup: setup && fill(setup),
      check: check && fill(check),
    };
  });
}

/** The words after `four-powers compare` that make this request. */
export function argumentsOf(request: ComparisonRequest): string[] {
  const option = (flag: string, value: string | number | undefined): string[] =>
    value === undefined ? [] : [flag, `${value}`];
  const minGain = request.minGain === DEFAULT_MIN_GAIN ? undefined : percent(request.minGain);

  return [
    ...option("--base", request.base),
    ...option("--against", request.against),
    ...option("--setup", request.setup),
    ...request.each.flatMap(({ name, values }) => option("--each", `${name}=${values.join(",")}`)),
    ...request.link.flatMap((path) => option("--link", path)),
    ...option("--metric", request.metric),
    ...(request.higherIsBetter ? ["--higher-is-better"] : []),
    ...option("--check", request.check),
    ...option("--tolerance", request.tolerance),
    ...option("--min-gain", minGain),
    ...option("--max-time", request.maxTime),
    "--",
    ...request.command,
  ];
}

export function percent(fraction: number): string {
  return `${Number((fraction * 100).toPrecision(10))}%`;
}

/** The words of a shell line that could be paths. It need not be exact, since each is then looked for on disk. */
export function wordsOf(line: string | undefined): string[] {
  const quoted = [...(line ?? "").matchAll(/'([^']*)'|"([^"]*)"/g)].map(
    ([, single, double]) => single ?? double ?? "",
  );
  const bare = (line ?? "").split(/[\s'"=;&|<>()]+/);
  return [...new Set([...quoted, ...bare])].filter((word) => /^[^\0\n]{1,200}$/.test(word));
}

/** Benchmark tools take a whole shell line as one word, so people write it that way. */
function isShellLine(command: string[]): boolean {
  return command.length === 1 && /[\s|&;<>]/.test(command.join(""));
}
