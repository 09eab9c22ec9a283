import * as v from "valibot";
import type { WebAccess } from "../../../core/protocol/seat.ts";
import { UsageError } from "../../../platform/errors.ts";
import { parseJsonc } from "../../../platform/jsonc.ts";
import type { DiscussionConfig } from "../seats/discussion.ts";
import { numberFrom, oneOf, readOptions, SEAT_OPTIONS, SWITCH, TEXT } from "../seats/options.ts";
import type { PersonaRef } from "../seats/personas.ts";
import { type DiscussionThread, latestData, storedData } from "../seats/thread.ts";

export const METHODS = ["round-robin", "popcorn", "orchestrator", "parallel"] as const;
export const DEFAULTS = { method: METHODS[0], agents: 3, maxTurns: 12, threshold: 0.85, budget: 5 };
const MAX_AGENTS = 8;
const MAX_GOAL = 100_000;

const PERSONA = 'must be a name, a path, or {"name": …, "description": …}';
const OPTIONS = {
  goal: v.pipe(
    TEXT,
    v.maxLength(
      MAX_GOAL,
      `has over ${MAX_GOAL} characters. Put the material in a file and name it`,
    ),
  ),
  method: oneOf(METHODS),
  agents: numberFrom(2, MAX_AGENTS, true),
  maxTurns: numberFrom(2, 200, true),
  threshold: numberFrom(0, 1),
  personas: v.pipe(
    v.array(
      v.union(
        [
          TEXT,
          v.strictObject(
            { name: TEXT, description: TEXT, client: v.optional(SEAT_OPTIONS.client) },
            PERSONA,
          ),
        ],
        PERSONA,
      ),
      "must be a list",
    ),
    v.maxLength(MAX_AGENTS, `may have ${MAX_AGENTS} at most`),
  ),
  silent: SWITCH,
  ...SEAT_OPTIONS,
};

export interface RoomConfig extends DiscussionConfig {
  goal: string;
  method: (typeof METHODS)[number];
  agents: number;
  maxTurns: number;
  threshold: number;
  personas: PersonaRef[];
  /** Absent: as much of the web as the user's own settings allow. */
  web?: boolean;
  /** The user asked for the web. Without this, `web: true` is the default of an earlier release. */
  webAsked?: boolean;
}

export type RoomOptions = Partial<RoomConfig> & { silent?: boolean };

/** What the user asked for. Flags win over the argument, and that wins over `ROOM_CONFIG`. */
export async function readGiven(
  argument: string,
  flags: object,
  variable = "",
): Promise<RoomOptions> {
  const isJson = /^\s*\{\s*(["'}]|\w+\s*:|$)/.test(argument);
  const layers = [
    await jsonOptions(variable, "ROOM_CONFIG"),
    isJson ? await jsonOptions(argument, "The argument") : { goal: argument.trim() || undefined },
    flags,
  ];
  const given: RoomOptions = Object.assign(
    {},
    ...layers.map((layer) => readOptions(OPTIONS, layer)),
  );
  return given.web ? { ...given, webAsked: true } : given;
}

export function webAccess({ web, webAsked }: RoomConfig): WebAccess {
  if (web === false) return "off";
  return webAsked ? "asked" : "permitted";
}

export function newConfig({ silent: _, goal, personas = [], ...given }: RoomOptions): RoomConfig {
  if (!goal)
    throw new UsageError(
      'Give the question to debate, such as: room "Should we move our tooling to Bun?"',
    );

  const agents = given.agents ?? (personas.length > 1 ? personas.length : DEFAULTS.agents);
  // Assent counts from a seat's second turn, so the default leaves room for one.
  const maxTurns = given.maxTurns ?? Math.max(DEFAULTS.maxTurns, 2 * agents);
  if (agents < personas.length)
    throw new UsageError(
      `${personas.length} personas do not fit ${agents} agents. Raise agents, or leave it out.`,
    );
  if (maxTurns < agents)
    throw new UsageError(
      `${agents} agents need ${agents} turns for their openings alone. Raise maxTurns.`,
    );

  return { ...DEFAULTS, ...given, goal, personas, agents, maxTurns };
}

/** On resuming, the goal's place holds a correction, which buys each seat two more turns. */
export function resumedConfig(
  past: DiscussionThread,
  { silent: _, goal, ...given }: RoomOptions,
): RoomConfig {
  const fixed = (["method", "agents", "personas"] as const).find((key) => given[key] !== undefined);
  if (fixed)
    throw new UsageError(
      `A debate keeps its ${fixed} when it is resumed. Leave that out, or start a new one.`,
    );
  const earlier = latestData(past, "room", "config");
  if (!earlier)
    throw new Error(`The archive has lost the settings of ${past.id}. Start a new debate.`);

  const turns = past.entries.filter((entry) => storedData(entry, "room").ballot).length;
  const maxTurns = goal ? Math.max(earlier.maxTurns, turns + 2 * earlier.agents) : earlier.maxTurns;
  return { ...earlier, maxTurns, ...given };
}

async function jsonOptions(text: string, where: string): Promise<object> {
  const value = await parseJsonc(text.replace(/^\ufeff/, ""), where);
  if (typeof value === "object" && !Array.isArray(value)) return value as object;
  throw new UsageError(
    `${where} must be one JSON object, such as {"goal": "Should we move to Bun?"}.`,
  );
}
