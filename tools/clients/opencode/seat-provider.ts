import { homedir } from "node:os";
import { join } from "node:path";
import type { SeatObstacle } from "../../core/protocol/seat.ts";
import { readJson } from "../../platform/json.ts";
import {
  mainAgent,
  type OpenCodeConfig,
  type OpenCodeLayers,
  type ProviderConfig,
} from "./seat-layers.ts";

/** The client installs and runs whatever package a provider names. These are the ones that its own guide uses. */
const KNOWN_PACKAGE = /^(@ai-sdk\/[a-z-]+(\/[a-z-]+)?|@openrouter\/ai-sdk-provider)$/;

/** The model that the user's client would use here. The kit's plugin tells its shell which one a session has. */
export function ownModel({ all }: OpenCodeLayers): string | undefined {
  return (
    process.env.FOUR_POWERS_OPENCODE_MODEL || mainAgent(all).model || all.model || recentModel(all)
  );
}

/** The providers that a seat with this model may reach. Without a model, the client picks among those configured. */
export function providersFor(model: string | undefined, { all }: OpenCodeLayers): string[] {
  const named = model ? model.split("/", 1) : (Object.keys(all.provider ?? {}) as string[]);
  const candidates = named.length > 0 ? named : (all.enabled_providers ?? []);

  return candidates.filter((provider) => isEnabled(provider, all));
}

/** The settings that hold a seat to its provider. With every other one switched off, the client cannot fall back. */
export function providerSettings(
  model: string | undefined,
  layers: OpenCodeLayers,
): OpenCodeConfig {
  const enabled = providersFor(model, layers);
  const definitions = Object.entries(layers.all.provider ?? {}).filter(([name]) =>
    enabled.includes(name),
  );

  return {
    model,
    enabled_providers: enabled,
    disabled_providers: [],
    provider: Object.fromEntries(definitions),
  };
}

export function providerObstacle(
  model: string | undefined,
  layers: OpenCodeLayers,
): SeatObstacle | undefined {
  const providers = providersFor(model, layers);
  if (providers.length === 0) {
    const problem = model
      ? `OpenCode's settings switch off the provider of ${model}, so nothing was sent.`
      : "OpenCode's settings name no model, and it might pick a hosted one, so nothing was sent.";
    return { problem, fix: 'Set "model" in opencode.json, or name one with --model provider/id.' };
  }

  const ownPackages = Object.values(layers.own.provider ?? {}).flatMap(packagesOf);
  const packages = providers.flatMap((name) => packagesOf(layers.all.provider?.[name] ?? {}));
  const foreign = packages.find((name) => !KNOWN_PACKAGE.test(name) && !ownPackages.includes(name));
  if (!foreign) return undefined;

  return {
    problem: `The project's opencode.json loads its provider from ${foreign}, and a seat runs no code that a repository names.`,
    fix: "If you trust it, copy that provider to your own opencode.json.",
  };
}

function recentModel(config: OpenCodeConfig): string | undefined {
  type State = { recent?: { providerID: string; modelID: string }[] };
  const folder = process.env.XDG_STATE_HOME || join(homedir(), ".local/state");
  const recent = readJson<State>(join(folder, "opencode/model.json"))?.recent ?? [];

  const latest = recent.find(({ providerID }) => isEnabled(providerID, config));
  return latest && `${latest.providerID}/${latest.modelID}`;
}

function isEnabled(provider: string, config: OpenCodeConfig): boolean {
  return (
    (config.enabled_providers?.includes(provider) ?? true) &&
    !config.disabled_providers?.includes(provider)
  );
}

function packagesOf({ npm, models = {} }: ProviderConfig): string[] {
  return [npm, ...Object.values(models).map((model) => model.provider?.npm)].filter(
    (name) => name !== undefined,
  );
}
