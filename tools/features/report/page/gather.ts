import { basename } from "node:path";
import { listSessions } from "../../../core/archive/session.ts";
import { verifySessions } from "../../../core/archive/verify.ts";
import { loadLedger } from "../../../core/gates/ledger.ts";
import { loadReceiptLines, loadReceipts, type ReceiptLine } from "../../../core/gates/receipts.ts";
import { type TaskView, viewTasks } from "../../../core/gates/view.ts";
import { withAge } from "../../../core/records/age.ts";
import { readHistories } from "../../../core/records/histories.ts";
import { byStepTime } from "../../../core/records/reconcile.ts";
import { mapTexts, textsIn } from "../../../core/records/redact.ts";
import type { Project } from "../../../platform/project.ts";
import { replay } from "../history.ts";
import { groupBy } from "../lists.ts";
import { maskEntries } from "../messages.ts";
import { describeFilter, type ReportFilter, select } from "../selection.ts";
import { statisticsOf } from "../statistics.ts";
import { type ReportUnit, unitsOf } from "../units.ts";
import { markdownRenderer } from "./markdown.ts";
import type { PageContent } from "./sections.ts";
import { receiptTime, shownTask } from "./shown-task.ts";
import { checkSize } from "./size.ts";

/** Reads all that the page shows, from the archive, the records and the receipts, and masks its secrets. */
export async function gather(
  project: Project,
  filter: ReportFilter,
): Promise<{ content: PageContent; secrets: number }> {
  const { entries: everything, damage, records } = readHistories(project);
  const allUnits = unitsOf(everything);
  const units = select(allUnits, filter);
  checkSize(project, units, filter);

  // A page vouches for what it shows, so it believes no cache.
  const ledger = loadLedger(project, { thorough: true });
  const allViews = await viewTasks(project, ledger);
  const receipts = groupBy(loadReceiptLines(project), ({ id }) => id);

  const stepless = filter.session
    ? []
    : select(steplessUnits(allViews, allUnits, receipts), filter);
  const chosen = new Set([...units, ...stepless].map(({ task }) => task));
  const chosenViews = allViews.filter(({ id }) => chosen.has(id));
  const views = await withAge(project, ledger.tasks, chosenViews);

  const originals = units.flatMap(({ entries }) => entries).sort(byStepTime);
  const standings = views.map((view) => ({ view, receipts: receipts.get(view.id) ?? [] }));
  const { entries, messageOf, mask, count } = await maskEntries(
    project,
    originals,
    textsIn(standings),
  );

  const histories = new Map(replay(entries).map((history) => [history.task.id, history]));
  const tasks = standings.map((standing) => {
    const { id, state } = standing.view;
    const { view, receipts } = mapTexts(standing, mask);
    return shownTask({ ...view, state }, histories.get(id), receipts, records.get(id));
  });

  const options = describeFilter(filter);
  const involved = new Set([...entries, ...damage].map(({ session }) => session));
  const content = {
    name: basename(project.home),
    options,
    statistics: statisticsOf(unitsOf(entries), loadReceipts(project)),
    tasks,
    leftOut: allViews.filter(({ id }) => !chosen.has(id)),
    entries,
    verification: verifySessions(
      listSessions(project).filter(({ name }) => !options || involved.has(name)),
    ),
    texts: { messageOf, markdown: await markdownRenderer() },
  };
  return { content, secrets: count };
}

/** The tasks of which only a receipt or an unreadable record tells, dated so that a filter can choose among them. */
function steplessUnits(
  views: TaskView[],
  units: ReportUnit[],
  receipts: Map<string, ReceiptLine[]>,
): ReportUnit[] {
  const withSteps = new Set(units.map(({ task }) => task));

  return views
    .filter(({ id }) => !withSteps.has(id))
    .map(({ id }) => {
      const [first] = receipts.get(id) ?? [];
      const began = (first && receiptTime(first)) ?? new Date().toISOString();
      return { task: id, began, ended: began, entries: [] };
    });
}
