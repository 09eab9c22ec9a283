import { UsageError } from "../../platform/errors.ts";
import { SETTINGS_FILE } from "./layout.ts";
import type { Client, Role } from "./names.ts";
import type { Settings } from "./settings.ts";

/** A seat of a debate or a panel asks for a tier, and never for a model by name. */
export type Tier = "strong" | "light";

/** What is absent is left to the client, which then uses the user's own choice. */
export interface ModelChoice {
  model?: string;
  effort?: string;
}

const CLAUDE_TIERS: Record<string, string> = { strong: "opus", light: "haiku" };
const CLAUDE_ALIAS = /^(opus|sonnet|haiku|opusplan|inherit)(\[1m\])?$/i;
const CLAUDE_EFFORTS = ["low", "medium", "high", "xhigh", "max"];

/** The one place that decides a model and an effort. For a role, pass the front matter of its file in `.claude/`. */
export function chooseModel(
  { models }: Pick<Settings, "models">,
  client: Client,
  who: Role | Tier,
  frontMatter: Record<string, unknown> = {},
): ModelChoice {
  const written = models[client]?.[who] ?? {};
  const problem = modelProblem(client, written);
  if (problem) throw new UsageError(`${SETTINGS_FILE}: models.${client}.${who}: ${problem}`);

  const own = (key: string): string | undefined =>
    frontMatter[key] ? String(frontMatter[key]) : undefined;
  const defaults = {
    claude: { model: own("model") ?? CLAUDE_TIERS[who], effort: own("effort") },
    // Every Codex model takes these three efforts. OpenCode hands an effort to providers that may refuse it.
    codex: { effort: own("effort")?.match(/^(low|medium|high)$/)?.[0] },
    opencode: {},
    copilot: {},
  };
  return { ...defaults[client], ...written };
}

/** Why a client would reject this choice, with the way out. */
export function modelProblem(client: Client, { model, effort }: ModelChoice): string | undefined {
  if (client === "opencode" && model && !/^[^/\s]+\/\S+$/.test(model))
    return `OpenCode rejects the model "${model}". Write it as provider/id, as "opencode models" lists it.`;
  if (client === "copilot" && model && CLAUDE_ALIAS.test(model))
    return `"${model}" is a Claude Code name, which Copilot CLI passes on as it is. Name a model that /model lists.`;
  if (client === "codex" && model && CLAUDE_ALIAS.test(model))
    return `"${model}" is a Claude Code name, which Codex rejects. Name a Codex model, or none to use your own.`;
  if (client === "claude" && effort && !CLAUDE_EFFORTS.includes(effort))
    return `Claude Code has no effort "${effort}". Choose from: ${CLAUDE_EFFORTS.join(", ")}.`;

  return undefined;
}
