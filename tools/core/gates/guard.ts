import { basename, resolve } from "node:path";
import { type Command, type CommandArgument, forEachChild, parse, type SyntaxNode } from "unbash";
import { findProject, type Project } from "../../platform/project.ts";
import { KIT } from "../protocol/layout.ts";
import { DESTROYING_GIT } from "../protocol/names.ts";

export const NO_EDITS = `A reviewer leaves the work as it is. Run "${KIT} scratch", and experiment in the folder that it prints, by its full path.`;

const SCRATCH = /(?:\$\(|`)[^()`]*four-powers(?:\.cjs)?"? scratch[^()`]*[)`]/g;
/** Programs that run the command in their arguments. */
const WRAPPER =
  /^(?:time|timeout|env|command|builtin|exec|nice|nohup|setsid|stdbuf|taskset|sudo|xargs|find)$/;
const SHELL = /^(?:ba|z|da|k)?sh$/;
const OPTION_WITH_VALUE = /^(?:-C|-c|--git-dir|--work-tree|--namespace)$/;
const HARMLESS =
  /^(?:stash (?:list|show|create)\b|(?:clean|rm)\b.* (?:-[a-z]*n[a-z]*|--dry-run)\b)|(?:^| )(?:--help|-h)$/;

/** What is known of one shell as its commands run. */
interface Shell {
  project: Project;
  cwd: string;
  variables: Map<string, string>;
}

/**
 * The git command in a shell script that could destroy the project's uncommitted work. This catches a careless reviewer:
 * it follows `cd`, `git -C`, variables and `sh -c`, and takes a folder that it cannot work out to be the project.
 */
export function destroyingCommand(
  project: Project,
  cwd: string,
  script: string,
): string | undefined {
  return searchNode(parse(script), { project, cwd, variables: new Map() });
}

function searchNode(node: SyntaxNode, shell: Shell): string | undefined {
  const forksChildren =
    /^(?:Subshell|CommandExpansion|ProcessSubstitution)$/.test(node.type) ||
    (node.type === "Pipeline" && node.commands.length > 1) ||
    (node.type === "Statement" && node.background);

  let found: string | undefined;
  forEachChild(node, (child) => {
    found ??= searchNode(child, forksChildren ? forked(shell) : shell);
  });

  return found ?? (node.type === "Command" ? searchCommand(node, shell) : undefined);
}

function searchCommand(command: Command, shell: Shell): string | undefined {
  const assignments = command.name ? command.args : command.prefix;
  for (const item of assignments) {
    if (item.type === "Assignment" && item.value.type === "Word")
      shell.variables.set(item.name, expand(item.value, shell));
  }
  if (!command.name) return undefined;

  const words = [command.name, ...command.args].map((word) => expand(word, shell));
  const input = command.redirects.flatMap((redirect) => {
    if (redirect.type === "HereDoc") return redirect.body.text;
    return redirect.type === "HereString" ? (redirect.target?.value ?? []) : [];
  });
  return searchWords(words, input.join("\n"), shell);
}

function searchWords(
  [name = "", ...args]: string[],
  input: string,
  shell: Shell,
): string | undefined {
  const program = basename(name).replace(/\.exe$/, "");

  if (program === "git") return destroyingGit(args, shell);
  if (program === "eval") return searchNode(parse(args.join(" ")), shell);
  if (SHELL.test(program)) {
    const script = args.find((_, i) => /^-\w*c$/.test(args[i - 1] ?? "")) ?? input;
    return searchNode(parse(script), forked(shell));
  }

  // The kit's `run` starts what follows its `--` in the same folder.
  if (
    WRAPPER.test(program) ||
    [name, ...args].some((word) => /four-powers(?:\.cjs)?$/.test(word))
  ) {
    const start = args.findIndex(
      (word) => /^(?:git|cd)$/.test(basename(word)) || SHELL.test(basename(word)),
    );
    return start < 0 ? undefined : searchWords(args.slice(start), input, shell);
  }

  if (program === "cd" || program === "pushd")
    shell.cwd = folderAfter(shell, shell.cwd, args.at(-1));
  if (program === "popd") shell.cwd = shell.project.root;
  return undefined;
}

function destroyingGit(args: string[], shell: Shell): string | undefined {
  let folder = shell.cwd;
  let at = 0;
  for (let option = args[at]; option?.startsWith("-"); option = args[at]) {
    if (option === "-C") folder = folderAfter(shell, folder, args[at + 1]);
    if (/^--(?:git-dir|work-tree)/.test(option)) folder = shell.project.root;
    at += OPTION_WITH_VALUE.test(option) ? 2 : 1;
  }

  const command = args.slice(at).join(" ");
  const verb = DESTROYING_GIT.map((name) => name.trim()).find((name) =>
    `${command} `.startsWith(`${name} `),
  );
  if (!verb || HARMLESS.test(command)) return undefined;

  return findProject(folder).gitDir === shell.project.gitDir ? `git ${verb}` : undefined;
}

/** A word with the variables that the script has set. A disposable copy stands as "/", which is in no project. */
function expand(word: CommandArgument, { variables }: Shell): string {
  const text = word.type === "Word" ? word.value : word.text;
  return text
    .replace(SCRATCH, "/")
    .replace(/\$\{(\w+)\}|\$(\w+)/g, (all, a, b) => variables.get(a ?? b) ?? all);
}

function folderAfter({ project }: Shell, from: string, to = "-"): string {
  return /[$`~*?]|^-$/.test(to) ? project.root : resolve(from, to);
}

function forked(shell: Shell): Shell {
  return { ...shell, variables: new Map(shell.variables) };
}
