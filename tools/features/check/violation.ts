/** One reason why a range fails, with the way out. */
export interface Violation {
  rule: "state" | "record" | "blocked" | "edited" | "protected" | "unreviewed";
  file: string;
  line?: number;
  task?: string;
  problem: string;
  remedy: string;
}
