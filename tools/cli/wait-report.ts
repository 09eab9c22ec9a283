import { buildReport } from "../features/jobs/wait/report.ts";
import { remember, type WaitResult } from "../features/jobs/wait/wait.ts";
import { explain } from "../platform/errors.ts";
import { print, printJson, warn } from "./output.ts";

/** Prints the report of a wait, and notes what it told so that the next one does not repeat it. */
export function printWaitResult(result: WaitResult, json = false, jsonFields: object = {}): void {
  const report = buildReport(result);
  if (json) printJson({ ...jsonFields, ...report.json });
  else print(report.text);

  try {
    remember(json ? result.watches : report.told, result.reason, result.rules);
  } catch (error) {
    warn(`The next call may repeat this report: ${explain(error)}`);
  }
}
