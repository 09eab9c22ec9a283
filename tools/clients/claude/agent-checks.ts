import { join } from "node:path";
import { modelProblem } from "../../core/protocol/models.ts";
import { isJudge, ROLES } from "../../core/protocol/names.ts";
import { check } from "../../features/install/check.ts";
import type { DoctorCheck, InstallTarget } from "../../features/install/client.ts";
import { installedNames } from "../../features/install/manifest.ts";
import { explain } from "../../platform/errors.ts";
import { readText } from "../../platform/files.ts";
import { listField, parseFrontMatter } from "../../platform/front-matter.ts";
import { agentFilePaths } from "../agent-files.ts";
import { agentFolder } from "./setup.ts";

const EDIT_TOOLS = ["Edit", "Write", "NotebookEdit"];

interface AgentFile {
  path: string;
  data: Record<string, unknown>;
  unreadable?: string;
}

export function agentChecks(target: InstallTarget): DoctorCheck[] {
  const folder = agentFolder(target);
  const files = agentFilePaths(folder, ".md").map(readAgent);
  const names = installedNames(target);

  const unloaded = Object.values(names).flatMap(
    (name) => loadProblem(name, join(folder, `${name}.md`), files) ?? [],
  );
  const judges: unknown[] = ROLES.filter(isJudge).map((role) => names[role]);
  const editing = files.filter(
    ({ data }) => judges.includes(data.name) && editTools(data).length > 0,
  );

  return [
    check(
      "the agent files load",
      unloaded.join("\n"),
      "Repair the file, or delete it and run init again.",
    ),
    check(
      "reviewers have no edit tools",
      editing.map(({ path, data }) => `${path} allows ${editTools(data).join(", ")}.`).join("\n"),
      'Give it the line "tools: Read, Grep, Glob, Bash".',
    ),
  ];
}

function readAgent(path: string): AgentFile {
  try {
    return { path, data: parseFrontMatter(readText(path) ?? "", path).data };
  } catch (error) {
    return { path, data: {}, unreadable: explain(error) };
  }
}

function loadProblem(role: string, path: string, files: AgentFile[]): string | undefined {
  const file = files.find((each) => each.path === path);
  if (!file || file.unreadable) return file?.unreadable ?? `${path} is missing.`;

  const { name, description, effort } = file.data;
  const rival = files.find((each) => each !== file && each.data.name === role);
  if (name !== role) return `${path} needs "name: ${role}" in its front matter.`;
  if (!description) return `${path} has no description, so Claude Code skips it.`;
  if (rival)
    return `${rival.path} also has the name ${role}, and Claude Code loads only one of the two.`;

  const refused = typeof effort === "string" && modelProblem("claude", { effort });
  return refused ? `${path}: ${refused}` : undefined;
}

/** Without a list of tools, an agent has them all. */
function editTools({ tools, disallowedTools }: Record<string, unknown>): string[] {
  const allowed = listField(tools).flatMap((tool) => tool.replace(/\(.*/, "").split(/\s+/));
  const has = (tool: string): boolean =>
    allowed.length === 0 || allowed.includes("*") || allowed.includes(tool);
  return EDIT_TOOLS.filter((tool) => has(tool) && !listField(disallowedTools).includes(tool));
}
