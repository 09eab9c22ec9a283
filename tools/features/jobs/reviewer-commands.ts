import { saveCache } from "../../platform/files.ts";
import { readJson } from "../../platform/json.ts";
import { type Project, privatePath } from "../../platform/project.ts";

/** A shell line in which a reviewer starts a run. Only a hook knows who typed a command. */
interface ReviewerCommand {
  time: string;
  line: string;
}

const FILE = "reviewer-commands.json";
const KEPT = 20;
const STARTS_RUN = /four-powers(?:\.cjs)?["']?\s+(?:run|compare)\s/;
const COMMAND_END = /^ ?(?:$|[\n;&|)<>#]|\d>)/;

export function noteReviewerCommand(project: Project, line: string): void {
  const file = privatePath(project, FILE);
  if (!file || !STARTS_RUN.test(line)) return;

  const noted = [...notedCommands(project), { time: new Date().toISOString(), line }];
  saveCache(file, JSON.stringify(noted.slice(-KEPT)));
}

/** Whether a reviewer has typed exactly these arguments of the kit since that time. */
export function wasTypedByReviewer(project: Project, args: string[], since: string): boolean {
  const words = withoutQuoting(args.join(" "));
  const holdsWords = (line: string): boolean =>
    withoutQuoting(line)
      .split(words)
      .slice(1)
      .some((rest) => COMMAND_END.test(rest));

  return notedCommands(project).some(({ time, line }) => time >= since && holdsWords(line));
}

function notedCommands(project: Project): ReviewerCommand[] {
  const file = privatePath(project, FILE);
  return (file && readJson<ReviewerCommand[]>(file)) || [];
}

function withoutQuoting(text: string): string {
  return text.replace(/\\\n|["'\\]/g, "").replace(/[ \t]+/g, " ");
}
