import { oneLine } from "../../platform/text.ts";
import { firstDifference, learnNoise, type Noise, steadyShare, varyingLines } from "./outputs.ts";
import type { Sample } from "./side.ts";

const STREAMS = ["output", "check"] as const;
/** A rounded time can repeat by chance, so a difference stands only once the baseline has repeated itself this often. */
const RERUNS = { least: 2, most: 30, withinMs: 1500 };
const WAY_OUT =
  "If that is only rounding, set --tolerance. If it is a timing, print it on standard error.";

/** Runs the baseline again with the pair's seed. With `holdUp`, its usual seconds, it is paused on the way. */
type Rerun = (holdUp?: number) => Promise<Sample>;

/** Holds the candidate's results against the baseline's, over the pairs of one row. */
export interface Agreement {
  /** The first difference that the baseline does not also show against itself. */
  difference(baseline: Sample, candidate: Sample, rerun: Rerun): Promise<string | undefined>;
  /** What the pairs so far were compared by. */
  compared(): string;
  /** The lines that were not compared in full. */
  leftOut(): string[];
  /** A difference whose reruns were cut short. */
  unconfirmed(): string | undefined;
}

export function watchAgreement(tolerance: number | undefined): Agreement {
  const noise: Record<(typeof STREAMS)[number], Noise> = { output: new Set(), check: new Set() };
  let latest: Sample["outputs"] = {};
  let difference: string | undefined;
  let neededTolerance = false;

  const differenceNow = ({ outputs }: Sample, within?: number): string | undefined => {
    for (const stream of STREAMS) {
      const place = firstDifference(
        latest[stream] ?? "",
        outputs[stream] ?? "",
        noise[stream],
        within,
      );
      if (place)
        return `The ${stream === "check" ? "check's output" : stream} first differs at ${place}\n${WAY_OUT}`;
    }
    return undefined;
  };

  return {
    async difference(baseline, candidate, rerun) {
      latest = baseline.outputs;
      if (candidate.checkFailure) return candidate.checkFailure;

      const stale = [...(baseline.written ?? [])].find(
        ([path, written]) => written && candidate.written?.get(path) === false,
      );
      if (stale)
        return `The baseline writes ${oneLine(stale[0])}, and the candidate leaves an old copy of it for the check to read.`;

      const patience = performance.now() + RERUNS.withinMs;
      for (let reruns = 0; ; reruns++) {
        difference = differenceNow(candidate, tolerance);
        if (!difference && tolerance) neededTolerance ||= differenceNow(candidate) !== undefined;

        const confirmed =
          reruns >= RERUNS.most || (reruns >= RERUNS.least && performance.now() > patience);
        if (!difference || confirmed) return difference;

        // On a quiet machine a rounded time never varies, unless the program is made to take longer.
        const { outputs } = await rerun(reruns === 1 ? baseline.seconds : undefined);
        for (const stream of STREAMS)
          learnNoise(latest[stream] ?? "", outputs[stream] ?? "", noise[stream], tolerance);
      }
    },

    compared() {
      const parts = STREAMS.flatMap((stream) => {
        // A check that prints nothing, such as cmp, speaks through its exit status.
        const share =
          stream === "check" && latest.check === ""
            ? "all"
            : steadyShare(latest[stream] ?? "", noise[stream]);
        return share === "none" ? [] : share === "part" ? `part of the ${stream}` : stream;
      });
      if (parts.length === 0) return "nothing";

      const leeway =
        neededTolerance && !difference ? `, only within a tolerance of ${tolerance}` : "";
      return parts.join(" and ") + leeway;
    },

    unconfirmed: () => difference,
    leftOut: () => STREAMS.flatMap((stream) => varyingLines(latest[stream] ?? "", noise[stream])),
  };
}
