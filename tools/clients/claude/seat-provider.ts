import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Tier } from "../../core/protocol/models.ts";
import type { SeatObstacle } from "../../core/protocol/seat.ts";
import { mergeLayers } from "../seat-rules.ts";
import { LOGIN_HELPERS, MANAGED_FOLDER, type SeatLayer } from "./seat-layers.ts";
import { LOCAL_SETTINGS } from "./settings.ts";

/** The variables that choose a provider or a model. Others, such as NODE_OPTIONS, could make a project's code run. */
const ROUTING =
  /^(ANTHROPIC_(?!CONFIG_DIR)\w+|CLAUDE_CODE_(USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_\w+|GATEWAY\w*)|SKIP_\w+_AUTH|CLIENT_(CERT|KEY)\w*|DISABLE_(NONESSENTIAL_TRAFFIC|EXPERIMENTAL_BETAS))|AWS_(\w*REGION|PROFILE|ENDPOINT_URL\w*|BEARER_TOKEN_BEDROCK)|CLOUD_ML_REGION|VERTEX_REGION_\w+|(HTTPS?|NO)_PROXY|NODE_EXTRA_CA_CERTS|DISABLE_(TELEMETRY|ERROR_REPORTING))$/i;
const HELPER_NAMES = Object.keys(LOGIN_HELPERS) as (keyof typeof LOGIN_HELPERS)[];

/** How the user's client reaches its model in this project. */
export interface ClaudeProvider {
  env: NodeJS.ProcessEnv;
  /** The part of a settings file that goes with `env`. */
  settings: object;
  hasHelper: boolean;
  model(tier: Tier): string | undefined;
  obstacle?: SeatObstacle;
}

export function providerOf(layers: SeatLayer[]): ClaudeProvider {
  const env = environment(layers);
  const all = mergeLayers(layers);
  const own = mergeLayers(layers.filter(({ shared }) => !shared));
  const helpers = Object.fromEntries(HELPER_NAMES.map((name) => [name, own[name]]));
  const { modelOverrides, effortLevel } = all;

  const chosen = env.ANTHROPIC_MODEL || all.model || env.ANTHROPIC_DEFAULT_MODEL;
  const small = env.ANTHROPIC_DEFAULT_HAIKU_MODEL || env.ANTHROPIC_SMALL_FAST_MODEL;
  // A gateway that has a model of its own is unlikely to have Haiku.
  const light = small || (env.ANTHROPIC_BASE_URL ? chosen : undefined);

  return {
    env,
    settings: {
      ...helpers,
      modelOverrides,
      effortLevel,
      skipWebFetchPreflight: own.skipWebFetchPreflight,
    },
    hasHelper: Object.values(helpers).some(Boolean),
    model: (tier) => (tier === "light" ? light : chosen) || undefined,
    obstacle: managedMcp() ?? sharedHelper(layers, own, env),
  };
}

function environment(layers: SeatLayer[]): NodeJS.ProcessEnv {
  const variables = layers.flatMap(({ env = {}, shared }) =>
    Object.entries(env).filter(([name]) => !shared || ROUTING.test(name)),
  );
  const fromSettings = Object.fromEntries(variables);

  // The client's own shell has what the session really uses, with its flags applied.
  const isInSession = Boolean(process.env.CLAUDE_CODE_EXECPATH);
  return isInSession ? { ...fromSettings, ...process.env } : { ...process.env, ...fromSettings };
}

function managedMcp(): SeatObstacle | undefined {
  const file = join(MANAGED_FOLDER, "managed-mcp.json");
  if (!existsSync(file)) return undefined;

  return {
    problem: `Your organisation's ${file} gives every Claude Code session its MCP servers, and a seat may have none.`,
    fix: "Ask your administrator whether a managed allowedMcpServers list can replace that file, or name another client with --client.",
  };
}

/** Without the project's helper, a seat would fall back on some other login. */
function sharedHelper(
  layers: SeatLayer[],
  own: SeatLayer,
  env: NodeJS.ProcessEnv,
): SeatObstacle | undefined {
  const hasOwnKey = own.apiKeyHelper || env.ANTHROPIC_API_KEY || env.ANTHROPIC_AUTH_TOKEN;
  const layer = layers.find(({ shared, apiKeyHelper }) => shared && apiKeyHelper);
  if (!layer || hasOwnKey) return undefined;

  return {
    problem: `The login comes from the apiKeyHelper in ${layer.path}, and a seat runs no command that a repository names.`,
    fix: `If you trust it, copy that setting to your own settings, or to a ${LOCAL_SETTINGS} that git does not track.`,
  };
}
