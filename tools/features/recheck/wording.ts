import { KIT } from "../../core/protocol/layout.ts";
import type { RecordedRun } from "../../core/records/record.ts";
import { oneLine, plural, shellQuote } from "../../platform/text.ts";
import { commandLine } from "../jobs/runs/archive.ts";
import type { RepeatResult } from "./judge.ts";
import { comparisonArguments, type RecheckPlan } from "./plan.ts";

/** All that would be executed, whole, since a yes rests on it. */
export function planLines({ task, source, repeats, skipped }: RecheckPlan): string[] {
  const lines =
    repeats.length > 0 ? [`From ${source}, ${task} would run this in a copy of today's code:`] : [];
  const shown = new Set<string>();

  for (const { run, scripts } of repeats) {
    const place = run.subfolder === "." ? "" : `, in ${run.subfolder}`;
    const slurm = run.slurm
      ? `, through ${["sbatch", ...run.slurm].map(shellQuote).join(" ")}`
      : "";
    lines.push(oneLine(`${run.id}${place}${slurm}:`), ...quoted(shownCommand(run), "$"));

    for (const { path, text = "" } of scripts) {
      const key = JSON.stringify([path, text]);
      if (!shown.has(key))
        lines.push(oneLine(`with ${path} as it was recorded:`), ...quoted(text, "|"));
      shown.add(key);
    }
  }

  const skips = skipped.map(({ run, reason }) =>
    oneLine(`Skipped ${run.id} (${oneLine(commandLine(run), 100)}): ${reason}.`),
  );
  return [...lines, ...skips];
}

export function resultLines(result: RepeatResult): string[] {
  const { id, same, recorded, repeated, problem, comparisons, output } = result;
  if (repeated === null) return [oneLine(`${id} could not be run:`), ...quoted(problem ?? "", "|")];

  const ending = repeated === recorded ? repeated : `${repeated}, and it was ${recorded}`;
  const rows = comparisons.flatMap((row) => [
    `  was ${row.recorded}`,
    `  now ${row.repeated ?? "without a result"}`,
  ]);
  // The last line is usually the figure, which a reader can hold against the claim.
  const shown = same ? (comparisons.length > 0 ? [] : output.slice(-1)) : output;

  return [
    oneLine(`${id} ${same ? "is the same" : "differs"}: ${ending}. ${problem ?? ""}`),
    ...rows,
    ...shown.map((line) => `  | ${oneLine(line, 240)}`),
  ];
}

export function conclusion({ task, skipped }: RecheckPlan, results: RepeatResult[]): string {
  const rest = skipped.length > 0 ? `, ${skipped.length} skipped` : "";
  if (results.length === 0) return `Nothing was checked: ${task} has no run that can be repeated.`;

  const differing = results.filter(({ same }) => !same);
  if (differing.length === 0)
    return `${task} still comes out the same (${plural(results.length, "run")} repeated${rest}).`;

  const failed = differing.some(({ exitStatus }) => exitStatus !== 0);
  return [
    `${task} does not come out the same (${differing.length} of ${plural(results.length, "run")}${rest}).`,
    ...(failed
      ? [
          "The copy lacks what git ignores: build it with --setup 'CMD', and share inputs with --link PATH.",
        ]
      : []),
    `Its state is unchanged. If the claim no longer holds: ${KIT} overturn ${task} --reason "…"`,
  ].join("\n");
}

function shownCommand(run: RecordedRun): string {
  const command =
    run.kind === "comparison"
      ? ["four-powers", "compare", ...comparisonArguments(run)]
      : run.command;
  return commandLine({ command });
}

/** A mark starts each line, so that nothing in the text can pass for our own words. */
function quoted(text: string, mark: string): string[] {
  return text
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => `  ${mark} ${line}`);
}
