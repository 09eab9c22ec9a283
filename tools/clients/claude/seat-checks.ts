import { join } from "node:path";
import { KIT } from "../../core/protocol/layout.ts";
import { loadSettings } from "../../core/protocol/settings.ts";
import { check, onPath } from "../../features/install/check.ts";
import type { DoctorCheck } from "../../features/install/client.ts";
import { readText } from "../../platform/files.ts";
import { findProject, type Project } from "../../platform/project.ts";
import { seatsStartCheck } from "../seat-checks.ts";
import { fitsWildcard } from "../seat-rules.ts";
import { driver } from "./seat.ts";
import { readSeatLayers, type SeatLayer } from "./seat-layers.ts";
import { type ClaudeProvider, providerOf } from "./seat-provider.ts";

const COMMANDS = ["room", "committee"];

/** What would stop or widen a seat, as far as that shows without calling a model. */
export async function seatChecks(root: string): Promise<DoctorCheck[]> {
  const project = findProject(root);
  const starts = await seatsStartCheck("claude", driver, root);
  // The first check has named a file that cannot be read.
  const layers = await readSeatLayers(project).catch(() => []);
  const provider = providerOf(layers);

  const found = [
    await loginCheck(provider, layers),
    await gatewayCheck(provider, project),
    sandboxCheck(layers),
    webCheck(root, layers),
  ];
  return [starts, ...found];
}

async function loginCheck(
  { env, hasHelper }: ClaudeProvider,
  layers: SeatLayer[],
): Promise<DoctorCheck> {
  const isInSettings = layers.some((layer) => layer.env?.CLAUDE_CODE_OAUTH_TOKEN);
  const mayRestOnToken =
    (Boolean(env.CLAUDE_CODE_OAUTH_TOKEN) || driver.isHost()) && !hasHelper && !isInSettings;
  const isLoggedOut =
    mayRestOnToken && onPath(driver.program) && !(await isLoggedInWithoutToken(env));

  return check(
    "a seat can log in",
    isLoggedOut &&
      "Claude Code withholds CLAUDE_CODE_OAUTH_TOKEN from its shell, and a seat has no other login.",
    'Run "claude auth login", set ANTHROPIC_API_KEY or an apiKeyHelper, or start debates from your own terminal.',
    true,
  );
}

async function isLoggedInWithoutToken(own: NodeJS.ProcessEnv): Promise<boolean> {
  const { execa } = await import("execa");
  const env = {
    ...own,
    CLAUDE_CODE_OAUTH_TOKEN: undefined,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  };
  const options = { env, stdin: "ignore", reject: false, timeout: 20_000 } as const;

  const { stdout = "" } = await execa(driver.program, ["auth", "status"], options);
  return !/"loggedIn":\s*false/.test(stdout);
}

/** Most gateways pass on any model. One that has its own names for some may well lack the rest. */
async function gatewayCheck(
  { env, model }: ClaudeProvider,
  project: Project,
): Promise<DoctorCheck> {
  const { models } = await loadSettings(project);
  const hasOwnNames = Object.keys(env).some((name) => /^ANTHROPIC_\w+_MODEL(_OPTION)?$/.test(name));
  const isChosen =
    models.claude?.strong?.model || model("strong") || env.ANTHROPIC_DEFAULT_OPUS_MODEL;

  return check(
    "a seat's model is known",
    env.ANTHROPIC_BASE_URL &&
      hasOwnNames &&
      !isChosen &&
      "The gateway has its own model names, but none for opus.",
    'If it lacks that model, set ANTHROPIC_MODEL, or "models" in four-powers.json, or give --model.',
    true,
  );
}

function sandboxCheck(layers: SeatLayer[]): DoctorCheck {
  const deciding = layers.findLast(({ sandbox }) => sandbox?.enabled !== undefined);
  const excluded = layers.flatMap(({ sandbox }) => sandbox?.excludedCommands ?? []);
  const isLetOut = excluded.some((rule) =>
    coversCommand(rule, `${KIT} room --pre-approved question`),
  );

  return check(
    "seats can reach their provider",
    deciding?.sandbox?.enabled &&
      !isLetOut &&
      `${deciding.path} turns on the sandbox, which limits the network.`,
    `Approve running room and committee outside it, or add "${KIT} room *" and its like to sandbox.excludedCommands.`,
    true,
  );
}

/** An edited skill of an earlier release, or a "don't ask again", approves the command whatever follows it. */
function webCheck(root: string, layers: SeatLayer[]): DoctorCheck {
  const skills = COMMANDS.map((name) => join(root, `.claude/skills/${name}/SKILL.md`));
  const grants = [
    ...skills.map((path) => ({
      path,
      rules: /^allowed-tools:.*/m.exec(readText(path) ?? "")?.[0] ?? "",
    })),
    ...layers.map(({ path, permissions }) => ({
      path,
      rules: permissions?.allow.join("\n") ?? "",
    })),
  ];
  const opensWeb = (rule: string): boolean =>
    COMMANDS.some((name) => coversCommand(rule, `${KIT} ${name} --web x`));
  const loose = grants.find(({ rules }) =>
    rules.match(/(?<=Bash\()[^)]*four-powers[^)]*/g)?.some(opensWeb),
  );

  return check(
    "the web needs your approval",
    loose && `${loose.path} approves room or committee with any flag, --web included.`,
    `Narrow that rule, as in "Bash(${KIT} room --pre-approved *)".`,
    true,
  );
}

function coversCommand(rule: string, command: string): boolean {
  return fitsWildcard(command, rule.replace(/:\*$/, " *"));
}
