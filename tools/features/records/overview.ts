import type { Ledger } from "../../core/gates/ledger.ts";
import { isFinished, sentence, type TaskView } from "../../core/gates/view.ts";
import { CLOSED_STATES } from "../../core/protocol/names.ts";
import { withClaims } from "../../core/records/claims.ts";
import type { Project } from "../../platform/project.ts";
import { listSome, oneLine, plural } from "../../platform/text.ts";

const MAX_LISTED = 40;
const MAX_CLAIMS = 3;
const MAX_AGED = 5;

/** What `status` prints. Closed tasks are counted. Unfinished ones get a line each, the gates last, where the eye ends. */
export async function overview(
  project: Project,
  { tasks }: Ledger,
  views: TaskView[],
): Promise<string[]> {
  if (views.length === 0)
    return ['No tasks yet. One begins with a delegation that has a "Task:" line.'];

  const closed = views.filter(isFinished).reverse().sort(newestFirst);
  const latest = closed.filter(({ state }) => state === "accepted").slice(0, MAX_CLAIMS);
  const unfinished = views
    .filter((view) => !isFinished(view))
    .sort((a, b) => Number(b.state === "open") - Number(a.state === "open"));

  const hidden = unfinished.length - MAX_LISTED;
  const listed = await withClaims(project, tasks, [...latest, ...unfinished.slice(-MAX_LISTED)]);

  return [
    ...counts(closed),
    ...listed.filter(isFinished).flatMap(claimLines),
    ...cautions(closed),
    ...(hidden > 0 ? [`${hidden} more unfinished tasks are in --json.`] : []),
    ...listed
      .filter((view) => !isFinished(view))
      .flatMap((view) => [sentence(view), ...claimLines(view)]),
  ];
}

function counts(closed: TaskView[]): string[] {
  return CLOSED_STATES.flatMap((state) => {
    const ids = closed
      .filter((view) => view.state === state)
      .map(({ id, selfReported }) => (selfReported ? `${id} (self-reported)` : id));
    return ids.length > 0 ? `${ids.length} ${state}: ${listSome(ids)}` : [];
  });
}

function claimLines({ id, established = [] }: TaskView): string[] {
  return established.map((claim) => `  [${id}] Established: ${oneLine(claim)}`);
}

/** What a reader should know before relying on a closed task. */
function cautions(closed: TaskView[]): string[] {
  const aged = closed.filter(({ changedSince }) => changedSince);
  const unreviewed = closed.flatMap(({ id, unreviewed }) =>
    unreviewed
      ? `${id} has ${plural(unreviewed, "unreviewed result")} from after it was accepted.`
      : [],
  );
  const moreAged =
    aged.length > MAX_AGED
      ? [`So do ${plural(aged.length - MAX_AGED, "more task")}: see --json.`]
      : [];
  const problems = closed.flatMap(({ recordProblem }) => recordProblem ?? []);

  return [
    ...aged.slice(0, MAX_AGED).map(agedLine),
    ...moreAged,
    ...unreviewed.slice(0, MAX_LISTED),
    ...problems.slice(0, MAX_LISTED),
  ];
}

function agedLine({ id, changedSince = [] }: TaskView): string {
  return `${id} rests on files that have changed since it was accepted: ${oneLine(listSome(changedSince))}.`;
}

function newestFirst({ updated: a = "" }: TaskView, { updated: b = "" }: TaskView): number {
  return Number(a < b) - Number(a > b);
}
