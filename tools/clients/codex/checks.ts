import { join } from "node:path";
import { parse } from "smol-toml";
import { KIT } from "../../core/protocol/layout.ts";
import { modelProblem } from "../../core/protocol/models.ts";
import { check, onPath } from "../../features/install/check.ts";
import type { DoctorCheck, InstallTarget } from "../../features/install/client.ts";
import { installedNames } from "../../features/install/manifest.ts";
import { explain } from "../../platform/errors.ts";
import { readText } from "../../platform/files.ts";
import { oneLine } from "../../platform/text.ts";
import { agentsLoad, hookAnswers, readRules, seatsStart, settingsLoad } from "../checks.ts";
import { askAboutFolder, type CodexFolderReport } from "./server.ts";
import { HOOKS, hookCommand, hookEntries, TRUST } from "./wiring.ts";

const MAX_RULES_BYTES = 32 * 1024;

export async function checks(target: InstallTarget, agents: string): Promise<DoctorCheck[]> {
  const report = onPath("codex") ? await askAboutFolder(target.root) : undefined;
  const known = typeof report === "object" ? report : undefined;
  const found = [settingsLoad("codex", report), agentCheck(target, agents, known)];
  if (target.scope === "user") return found;

  const [rules, answers, seats] = await Promise.all([
    rulesCheck(target, known !== undefined),
    hookAnswers(hookCommand(target), target.root),
    seatsStart("codex", () => import("./seat.ts"), target.root),
  ]);
  return [...found, rules, ...(known ? hookChecks(target, known) : []), answers, seats];
}

export function rulesWarnings({ root, scope }: InstallTarget): string[] {
  if (scope === "user") return [];
  if (readText(join(root, "AGENTS.override.md"))?.trim())
    return [
      "Codex reads AGENTS.override.md in place of AGENTS.md. Move its text into AGENTS.md, and delete it.",
    ];
  if (Buffer.byteLength(readText(join(root, "AGENTS.md")) ?? "") <= MAX_RULES_BYTES) return [];

  return [
    "Codex reads only the first 32 KiB of AGENTS.md. Shorten it, or raise project_doc_max_bytes in config.toml.",
  ];
}

function agentCheck(
  target: InstallTarget,
  folder: string,
  report?: CodexFolderReport,
): DoctorCheck {
  const problems = Object.values(installedNames(target)).flatMap((role) => {
    const path = join(folder, `${role}.toml`);
    const dropped = report?.warnings.find((warning) => warning.includes(path));
    return dropped ? oneLine(dropped) : (fileProblem(role, path) ?? []);
  });
  return agentsLoad(problems);
}

function fileProblem(role: string, path: string): string | undefined {
  try {
    const { name, model } = parse(readText(path) ?? "");
    if (name !== role) return `${path} is missing, or lacks the line: name = "${role}"`;
    const refused = typeof model === "string" && modelProblem("codex", { model });
    return refused ? `${path}: ${refused}` : undefined;
  } catch (error) {
    return `${path}: ${explain(error).split("\n")[0]}`;
  }
}

/** The client prints what its model would be sent, and the rules' last line must be in it. */
async function rulesCheck(target: InstallTarget, canAsk: boolean): Promise<DoctorCheck> {
  const { rules, present } = readRules(target.root);
  const { name } = present;
  if (present.problem) return present;

  const [cause] = rulesWarnings(target);
  if (!canAsk) return check(name, cause, "Then run doctor again.", true);

  const { execa } = await import("execa");
  const options = { cwd: target.root, stdin: "ignore", reject: false, timeout: 20_000 } as const;
  const { stdout, failed } = await execa("codex", ["debug", "prompt-input", "hi"], options);
  if (failed)
    return check(
      name,
      'Not tested: "codex debug prompt-input hi" failed.',
      "Run it yourself.",
      true,
    );

  const last = JSON.stringify(rules.trim().split("\n").at(-1)?.trim()).slice(1, -1);
  const problem = !stdout.includes(last) && "Codex leaves out some or all of them.";
  return check(
    name,
    problem,
    cause ?? "Trust the folder in Codex, and check project_doc_max_bytes in config.toml.",
  );
}

function hookChecks(
  target: InstallTarget,
  { hooks, warnings, config }: CodexFolderReport,
): DoctorCheck[] {
  const name = "the hooks are trusted";
  if (warnings.some((warning) => /until the project is trusted|marked as untrusted/.test(warning)))
    return [
      check(
        name,
        "The folder is not trusted, so Codex loads neither its hooks nor its agents.",
        TRUST,
      ),
    ];

  const ours = hooks.filter(({ command }) => command?.includes(hookCommand(target)));
  const wanted = hookEntries(target).length;
  const cause = warnings.find((warning) => warning.includes("hooks.json")) ?? "";
  const idle = ours.filter(
    ({ enabled, trustStatus }) => !enabled || !/^(trusted|managed)$/.test(trustStatus),
  );

  return [
    check(
      "the roles can be called",
      config.agents?.enabled === false && "agents.enabled is false.",
      "Remove that setting from config.toml.",
    ),
    check(
      "the hooks are wired",
      ours.length !== wanted &&
        oneLine(`Codex lists ${ours.length} hooks of the kit, not ${wanted}. ${cause}`, 400),
      `Make ${HOOKS} plain JSON, remove any "hooks = false" from config.toml, and run "${KIT} init".`,
    ),
    check(
      name,
      idle.length > 0 && `Codex skips ${idle.map(({ eventName }) => eventName).join(", ")}.`,
      TRUST,
    ),
  ];
}
