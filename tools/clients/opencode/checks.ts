import { stripVTControlCharacters } from "node:util";
import { KIT } from "../../core/protocol/layout.ts";
import { modelProblem } from "../../core/protocol/models.ts";
import { isJudge, ROLES, type Role } from "../../core/protocol/names.ts";
import { check, onPath } from "../../features/install/check.ts";
import type { DoctorCheck, InstallTarget } from "../../features/install/client.ts";
import { installedNames } from "../../features/install/manifest.ts";
import { oneLine } from "../../platform/text.ts";
import { agentsLoad, hookAnswers, readRules, seatsStart, settingsLoad } from "../checks.ts";

export const PLUGIN = ".opencode/plugins/four-powers.js";

type Permission = string | Record<string, string | Record<string, string>>;

/** The client's settings, with all its agent files and layers merged. */
export interface OpenCodeConfig {
  agent?: Record<
    string,
    { mode?: string; model?: string; prompt?: string; disable?: boolean; permission?: Permission }
  >;
  permission?: Permission;
  /** The plugin adds this, which proves that it loaded. */
  four_powers?: string;
}

export async function checks(target: InstallTarget): Promise<DoctorCheck[]> {
  const { root, scope, bundles } = target;
  const config = await readConfig(root);
  const known = typeof config === "object" ? config : undefined;
  const names = installedNames(target);
  const found = [settingsLoad("opencode", config), ...(known ? agentChecks(known, names) : [])];
  if (scope === "user") return found;

  const answers = await hookAnswers(`node ${bundles}/four-powers.cjs hook opencode`, root);
  const seats = await seatsStart("opencode", () => import("./seat.ts"), root);

  // OpenCode sends the whole of AGENTS.md, so rules that are there reach the model.
  return [
    ...found,
    ...(known ? projectChecks(known, names) : []),
    readRules(root).present,
    answers,
    seats,
  ];
}

/** Gives the client's own words if it cannot start, and nothing if it is not installed. */
async function readConfig(cwd: string): Promise<OpenCodeConfig | string | undefined> {
  if (!onPath("opencode")) return undefined;

  const { execa } = await import("execa");
  const env = {
    PWD: cwd,
    NO_COLOR: "1",
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
  };
  const options = { cwd, env, stdin: "ignore", reject: false, timeout: 90_000 } as const;
  const {
    stdout,
    stderr,
    failed,
    shortMessage = "",
  } = await execa("opencode", ["debug", "config"], options);

  return failed
    ? oneLine(stripVTControlCharacters(stderr) || shortMessage, 400)
    : JSON.parse(stdout);
}

function agentChecks(
  { agent: agents = {} }: OpenCodeConfig,
  names: Record<Role, string>,
): DoctorCheck[] {
  const unloaded = Object.values(names).flatMap((role) => {
    const { mode, model, prompt, disable } = agents[role] ?? {};
    if (!prompt || disable) return `OpenCode has no ${role}, or it is disabled.`;
    if (mode === "primary") return `The ${role} needs "mode: subagent".`;
    return modelProblem("opencode", { model }) ?? [];
  });
  const judges = ROLES.filter(isJudge).map((role) => names[role]);
  const editing = judges.filter((name) => agents[name] && !denies(agents[name].permission, "edit"));

  return [
    agentsLoad(unloaded),
    check(
      "reviewers have no edit tools",
      editing.map((role) => `The ${role} may edit.`).join("\n"),
      'In its file, put "edit: deny" under "permission".',
    ),
  ];
}

function projectChecks(config: OpenCodeConfig, names: Record<Role, string>): DoctorCheck[] {
  const permission = { ...asRules(config.permission), ...asRules(config.agent?.build?.permission) };
  const barred = Object.values(names).filter((role) => denies(permission, "task", role));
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
