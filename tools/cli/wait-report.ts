import { buildReport } from "../features/jobs/wait/report.ts";
import { type Outcome, remember } from "../features/jobs/wait/wait.ts";
import { explain } from "../platform/errors.ts";
import { print, printJson, warn } from "./output.ts";

/** Prints the report of a wait, and notes what it told so that the next one does not repeat it. */
export function printOutcome(outcome: Outcome, json = false): void {
  const report = buildReport(outcome);
  if (json) printJson(report.json);
  else print(report.text);
  try {
    remember(json ? outcome.watches : report.told, outcome.reason, outcome.rules);
  } catch (error) {
    warn(`The next call may repeat this report: ${explain(error)}`);
  }
}
