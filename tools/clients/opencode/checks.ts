import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { findBlock } from "../../install/block.ts";
import { check, onPath, probeHook } from "../../install/check.ts";
import type { Check, Target } from "../../install/client.ts";
import { readText } from "../../platform/files.ts";
import { oneLine } from "../../platform/text.ts";
import { KIT } from "../../protocol/layout.ts";
import { modelProblem } from "../../protocol/models.ts";
import { isJudge, ROLES } from "../../protocol/words.ts";

export const PLUGIN = ".opencode/plugins/four-powers.js";

type Permission = string | Record<string, string | Record<string, string>>;

/** The client's settings, with all its agent files and layers merged. */
interface Config {
  agent?: Record<
    string,
    { mode?: string; model?: string; prompt?: string; disable?: boolean; permission?: Permission }
  >;
  permission?: Permission;
  /** The plugin adds this, which proves that it loaded. */
  four_powers?: string;
}

export async function checks(target: Target): Promise<Check[]> {
  const { root, scope, bundles } = target;
  const config = await readConfig(root);
  const loads = "the client reads its settings";
  const found =
    typeof config === "object"
      ? [check(loads, false, ""), ...agentChecks(config), ...(scope === "user" ? [] : projectChecks(config))]
      : [
          check(
            loads,
            config ?? "Not tested: opencode is not on PATH.",
            config ? "Repair what it names." : "Install OpenCode.",
            !config,
          ),
        ];
  if (scope === "user") return found;
  const unanswered = await probeHook(`node ${bundles}/four-powers.cjs hook opencode`, root);
  return [
    ...found,
    rulesCheck(root),
    check("the hook answers", unanswered, "Put Node 20.19 or later on PATH, and run init the way you first did."),
  ];
}

/** Gives the client's own words if it cannot start, and nothing if it is not installed. */
async function readConfig(cwd: string): Promise<Config | string | undefined> {
  if (!onPath("opencode")) return undefined;
  const { execa } = await import("execa");
  const env = { PWD: cwd, NO_COLOR: "1", OPENCODE_DISABLE_AUTOUPDATE: "1", OPENCODE_DISABLE_MODELS_FETCH: "1" };
  const options = { cwd, env, stdin: "ignore", reject: false, timeout: 90_000 } as const;
  const { stdout, stderr, failed, shortMessage = "" } = await execa("opencode", ["debug", "config"], options);
  return failed ? oneLine(stripVTControlCharacters(stderr) || shortMessage, 400) : JSON.parse(stdout);
}

function agentChecks({ agent: agents = {} }: Config): Check[] {
  const unloaded = ROLES.flatMap((role) => {
    const { mode, model, prompt, disable } = agents[role] ?? {};
    if (!prompt || disable) return `OpenCode has no ${role}, or it is disabled.`;
    if (mode === "primary") return `The ${role} needs "mode: subagent".`;
    return modelProblem("opencode", { model }) ?? [];
  });
  const editing = ROLES.filter((role) => isJudge(role) && agents[role] && !denies(agents[role].permission, "edit"));
  return [
    check("the agent files load", unloaded.join("\n"), "Repair the file, or delete it and run init again."),
    check(
      "reviewers have no edit tools",
      editing.map((role) => `The ${role} may edit.`).join("\n"),
      'In its file, put "edit: deny" under "permission".',
    ),
  ];
}

function projectChecks(config: Config): Check[] {
  const permission = { ...asRules(config.permission), ...asRules(config.agent?.build?.permission) };
  const barred = ROLES.filter((role) => denies(permission, "task", role));
  return [
    check(
      "the roles can be called",
      barred.length > 0 && `The permission "task" denies: ${barred.join(", ")}.`,
      "Allow them in opencode.json.",
    ),
    check(
      "the plugin loads",
      !config.four_powers && `OpenCode did not load ${PLUGIN}.`,
      `Unset OPENCODE_PURE and OPENCODE_DISABLE_PROJECT_CONFIG, and run "${KIT} init".`,
    ),
  ];
}

/** OpenCode sends the whole file, and prefers it to a CLAUDE.md. */
function rulesCheck(root: string): Check {
  const text = readText(join(root, "AGENTS.md")) ?? "";
  const isThere = (findBlock(text, "AGENTS.md")?.content ?? text).includes("reviewer");
  return check("the rules reach the model", !isThere && "AGENTS.md lacks the kit's rules.", `Run "${KIT} init".`);
}

/** The last rule that matches decides. */
function denies(permission: Permission | undefined, tool: string, subject = "*"): boolean {
  const rules = Object.entries(asRules(permission)).flatMap(([name, rule]) =>
    name === tool || name === "*" ? Object.entries(asRules(rule)) : [],
  );
  return rules.findLast(([pattern]) => pattern === subject || pattern === "*")?.[1] === "deny";
}

function asRules(permission: Permission = {}): Exclude<Permission, string> {
  return typeof permission === "string" ? { "*": permission } : permission;
}
