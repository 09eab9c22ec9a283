import type { ComparisonRequest } from "./request.ts";

export const PLAN_FILE = "plan.json";

/** What the command that starts a comparison leaves in the run's folder for the job that measures. */
export interface ComparisonPlan {
  /** Its `base` is a commit ID. */
  request: ComparisonRequest;
  /** The top of the live worktree. */
  root: string;
  /** Where the commands run, from the top of each side. */
  subfolder: string;
  /** The folder that holds both frozen copies. */
  copies: string;
  baseUncommitted: string[];
  notes: string[];
}
