import { homedir } from "node:os";
import { join } from "node:path";
import { KIT } from "../../core/protocol/layout.ts";
import { check, onPath } from "../../features/install/check.ts";
import type { DoctorCheck, InstallTarget } from "../../features/install/client.ts";
import { installedNames } from "../../features/install/manifest.ts";
import { readText } from "../../platform/files.ts";
import { readJson } from "../../platform/json.ts";
import { findProject } from "../../platform/project.ts";
import { hookAnswers, readRules } from "../checks.ts";
import { agentChecks } from "./agent-checks.ts";
import { type Layer, LOCAL_SETTINGS, readLayer, SETTINGS, sharedFault } from "./settings.ts";
import { hookCommand, importsRules, isLinkedToRules, userFolder } from "./setup.ts";
import { WIRING } from "./wiring.ts";

const INIT = `Run "${KIT} init".`;

export async function checks(target: InstallTarget): Promise<DoctorCheck[]> {
  const { root, scope } = target;
  if (scope === "user") return agentChecks(target);

  const { MANAGED_FOLDER } = await import("./seat-layers.ts");
  const managed = readLayer(join(MANAGED_FOLDER, "managed-settings.json"));
  const layers = [managed, ...ownLayers(root)];
  const [settings, rules, answers, seats] = await Promise.all([
    settingsCheck(target),
    rulesCheck(root, layers),
    hookAnswers(hookCommand(target), root, { CLAUDE_PROJECT_DIR: root }),
    import("./seat-checks.ts").then(({ seatChecks }) => seatChecks(root)),
  ]);

  return [settings, rules, ...quickChecks(target, layers), answers, trustCheck(root), ...seats];
}

export function warnings(target: InstallTarget): string[] {
  const { root, scope } = target;
  const found = scope === "user" ? agentChecks(target) : quickChecks(target, ownLayers(root));
  const failures = found.flatMap(({ problem, fix }) => (problem ? `${problem} ${fix}` : []));
  const fault = scope === "project" && sharedFault(root);

  return fault ? [dropped(fault), ...failures] : failures;
}

function dropped(fault: string): string {
  return (
    `Claude Code ignores all of ${SETTINGS} because of ${fault}. ` +
    `Until you repair that, the kit runs from ${LOCAL_SETTINGS}, which each clone gets from init.`
  );
}

/** Those that start no process. */
function quickChecks(target: InstallTarget, layers: Layer[]): DoctorCheck[] {
  return [...agentChecks(target), delegationCheck(target, layers), wiringCheck(target, layers)];
}

/** One wrong value makes the client drop the whole file, and only the client knows them all. */
async function settingsCheck(target: InstallTarget): Promise<DoctorCheck> {
  const name = "the settings load";
  const fault = sharedFault(target.root);
  if (fault) {
    const isCovered =
      wiringCheck(target, [readLayer(join(target.root, LOCAL_SETTINGS))]).status === "ok";
    return check(
      name,
      dropped(fault),
      isCovered ? `For your own settings to apply, repair ${SETTINGS}.` : INIT,
      isCovered,
    );
  }

  const fix = `Repair ${SETTINGS}. Until then no hook runs.`;
  if (!onPath("claude"))
    return check(name, "Not tested: claude is not on PATH.", "Install Claude Code.", true);

  const { execa } = await import("execa");
  const env = { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1", NO_COLOR: "1" };
  const options = {
    cwd: target.root,
    env,
    stdin: "ignore",
    reject: false,
    timeout: 20_000,
  } as const;
  const { stdout = "", failed } = await execa("claude", ["doctor"], options);
  const invalid = /^Invalid settings\n((?:.+\n?)+)/m.exec(stdout)?.[1]?.split("\n") ?? [];
  const ours = invalid.filter((line) => line.includes(join(target.root, SETTINGS))).join("\n");
  if (ours || !failed) return check(name, ours, fix);

  return check(
    name,
    'Not tested: "claude doctor" failed.',
    "Run it yourself, and look for invalid settings.",
    true,
  );
}

async function rulesCheck(root: string, layers: Layer[]): Promise<DoctorCheck> {
  const { present } = readRules(root);
  const { name } = present;
  if (present.problem) return present;
  if (!isLinkedToRules(root) && !importsRules(readText(join(root, "CLAUDE.md")) ?? ""))
    return check(
      name,
      "CLAUDE.md does not import AGENTS.md.",
      'Add the line "@AGENTS.md", outside any code block.',
    );

  const { default: picomatch } = await import("picomatch");
  const files = ["AGENTS.md", "CLAUDE.md"].map((file) => join(root, file));
  const hiding = layers.find(
    ({ claudeMdExcludes: globs }) =>
      globs && files.some((file) => picomatch(globs, { dot: true })(file)),
  );

  return check(
    name,
    hiding && `claudeMdExcludes in ${hiding.path} hides them.`,
    "Remove or narrow that pattern.",
  );
}

function delegationCheck(target: InstallTarget, layers: Layer[]): DoctorCheck {
  const names = Object.values(installedNames(target));
  const rules = ["Agent", "Task"].flatMap((tool) => [
    tool,
    ...["*", ...names].map((name) => `${tool}(${name})`),
  ]);
  const denying = layers.find(({ permissions }) =>
    rules.some((rule) => permissions?.deny?.includes(rule)),
  );
  const problem = denying && `permissions.deny in ${denying.path} forbids it.`;

  return check("the roles can be called", problem, "Remove the Agent rule from that list.");
}

function wiringCheck(target: InstallTarget, layers: Layer[]): DoctorCheck {
  const name = "the hooks are wired";
  const switched = layers.find(({ disableAllHooks }) => disableAllHooks !== undefined);
  if (switched?.disableAllHooks)
    return check(name, `${switched.path} sets disableAllHooks.`, "Remove that setting.");
  if (layers[0]?.allowManagedHooksOnly)
    return check(
      name,
      `${layers[0].path} sets allowManagedHooksOnly.`,
      "Ask your administrator to allow these hooks.",
    );

  const unwired = WIRING.filter((wire) => {
    const groups = layers.flatMap(({ hooks }) => hooks?.[wire.event] ?? []);
    const handlers = groups.flatMap(({ matcher, hooks = [] }) =>
      matcher === wire.matcher ? hooks : [],
    );
    return !handlers.some(
      (handler) => handler.command === hookCommand(target) && handler.if === wire.if,
    );
  });
  const events = [...new Set(unwired.map(({ event }) => event))];
  return check(name, events.length > 0 && `Nothing calls the kit at ${events.join(", ")}.`, INIT);
}

/** A headless run uses the hooks of any folder, so this only warns. Trust in a folder above does not count. */
function trustCheck(root: string): DoctorCheck {
  type Known = { projects?: Record<string, { hasTrustDialogAccepted?: boolean }> };
  const { projects } =
    readJson<Known>(join(process.env.CLAUDE_CONFIG_DIR || homedir(), ".claude.json")) ?? {};
  const isTrusted = (folder: string): unknown =>
    projects?.[folder.replaceAll("\\", "/")]?.hasTrustDialogAccepted;
  const problem =
    ![root, findProject(root).home].some(isTrusted) && "Until it is, nothing is pre-approved.";

  return check(
    "the folder is trusted",
    problem,
    'Start "claude" here, and accept its question.',
    true,
  );
}

function ownLayers(root: string): Layer[] {
  return [
    join(root, LOCAL_SETTINGS),
    join(root, SETTINGS),
    join(userFolder(), "settings.json"),
  ].map(readLayer);
}
