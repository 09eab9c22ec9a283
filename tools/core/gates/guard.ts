import { resolve } from "node:path";
import { findProject, type Project } from "../../platform/project.ts";
import { KIT } from "../protocol/layout.ts";
import { DESTROYING_GIT } from "../protocol/names.ts";

export const NO_EDITS = `A reviewer leaves the work as it is. Run "${KIT} scratch", and experiment in the folder that it prints, by its full path.`;

const TOKEN = /&&|\|\||[;&|()\n`]|(?:'[^']*'|"(?:\\.|[^"\\])*"|\\[\s\S]|[^\s;&|()`'"\\])+/g;
const OPERATOR = /^(?:&&|\|\||[;&|()\n`])$/;
const SCRATCH = /"?\$\([^()]*four-powers(?:\.cjs)? scratch[^()]*\)"?/g;
const WRAPPER =
  /^(?:\w+=.*|-.*|\d+\w?|[{!]|if|then|else|do|while|time|timeout|env|command|exec|nice|nohup|sudo|xargs)$/s;
const OPTION_WITH_VALUE = /^(?:-C|-c|--git-dir|--work-tree|--namespace)$/;
const HARMLESS =
  /^(?:stash (?:list|show|create)\b|(?:clean|rm)\b.* (?:-[a-z]*n[a-z]*|--dry-run)\b)|(?:^| )(?:--help|-h)$/;

/**
 * The git command in a shell line that could destroy the project's uncommitted work. This catches a careless reviewer:
 * it follows `cd`, `git -C` and `sh -c`, and takes a folder that it cannot work out to be the project.
 */
export function destroyingCommand(project: Project, cwd: string, line: string): string | undefined {
  const folders = [cwd];
  let words: string[] = [];
  for (const token of [...(line.replace(SCRATCH, "/").match(TOKEN) ?? []), ";"]) {
    if (!OPERATOR.test(token)) {
      words.push(token.replace(/'([^']*)'|"((?:\\.|[^"\\])*)"|\\([\s\S])/g, "$1$2$3"));
      continue;
    }
    const here = folders.at(-1) ?? cwd;
    const [program = "", ...args] = words.slice(words.findIndex((word) => !WRAPPER.test(word)));
    const found = inspect(project, here, program.replace(/^.*\//, ""), args);
    if (found) return found;
    if (program === "cd" || program === "pushd") folders.splice(-1, 1, moveTo(project, here, args.at(-1)));
    if (program === "popd") folders.splice(-1, 1, project.root);
    if (token === "(") folders.push(folders.at(-1) ?? cwd);
    if (token === ")" && folders.length > 1) folders.pop();
    words = [];
  }
  return undefined;
}

function inspect(project: Project, cwd: string, program: string, args: string[]): string | undefined {
  if (program === "eval") return destroyingCommand(project, cwd, args.join(" "));
  if (/^(?:ba|z|da)?sh$/.test(program))
    return destroyingCommand(project, cwd, args.find((_, i) => /^-\w*c$/.test(args[i - 1] ?? "")) ?? "");
  if (program !== "git") return undefined;
  let folder = cwd;
  let at = 0;
  for (let option = args[at]; option?.startsWith("-"); option = args[at]) {
    if (option === "-C") folder = moveTo(project, folder, args[at + 1]);
    if (/^--(?:git-dir|work-tree)/.test(option)) folder = project.root;
    at += OPTION_WITH_VALUE.test(option) ? 2 : 1;
  }
  const command = args.slice(at).join(" ");
  const verb = DESTROYING_GIT.map((name) => name.trim()).find((name) => `${command} `.startsWith(`${name} `));
  return verb && !HARMLESS.test(command) && findProject(folder).gitDir === project.gitDir ? `git ${verb}` : undefined;
}

function moveTo({ root }: Project, from: string, to = "-"): string {
  return /[$~*?]|^-$/.test(to) ? root : resolve(from, to);
}
