import type { PathRules, SeatSpec } from "../../core/protocol/seat.ts";
import {
  anchored,
  anchoredAnywhere,
  fitsWildcard,
  lastMatchWins,
  type OrderedRule,
} from "../seat-rules.ts";
import {
  type AgentConfig,
  mainAgent,
  type OpenCodeConfig,
  type OpenCodeLayers,
} from "./seat-layers.ts";

const SEARCH = ["glob", "grep"];
const WEB = ["webfetch", "websearch"];
/** Each wildcard doubles the number of patterns. Any beyond these stay within one name. */
const MAX_WILDCARDS = 6;

interface OpenCodeRule {
  tool: string;
  subject: string;
  action: string;
}

/** The user's own rules are applied apart from the merged ones, so that a project cannot lift them. */
export function deniedPaths({ own, all }: OpenCodeLayers, root: string): PathRules[] {
  return [own, all].flatMap((config) => [
    ...readRules(config, root),
    ...outsideRules(config, root),
  ]);
}

export function limitsWeb(layers: OpenCodeLayers): boolean {
  return WEB.some((tool) => isDenied(layers, tool));
}

/** The tools of one seat. Which files they reach is for the plugin to decide. */
export function seatTools(layers: OpenCodeLayers, { tools, web }: SeatSpec): string[] {
  if (tools === "none") return [];

  const isPermitted = (tool: string): boolean =>
    [layers.own, layers.all].every((config) => rulesFor(config, tool).at(-1)?.action === "allow") &&
    rulesFor(layers.all, tool).at(-1)?.subject === "*";
  const browsing = { off: [], permitted: WEB.filter(isPermitted), asked: WEB }[web];

  return [
    "read",
    "external_directory",
    ...[...SEARCH, ...browsing].filter((tool) => !isDenied(layers, tool)),
  ];
}

/** A rule for some subjects only cannot be kept for a seat, so it takes the whole tool. */
function isDenied({ own, all }: OpenCodeLayers, tool: string): boolean {
  return [own, all].some((config) =>
    rulesFor(config, tool).some(({ action }) => action === "deny"),
  );
}

/** A seat has nobody to ask, so `ask` denies. But whoever is asked about everything was asked about this command. */
function readRules(config: OpenCodeConfig, root: string): PathRules[] {
  const rules = rulesFor(config, "read").flatMap(({ tool, subject, action }) => {
    const denies = action === "deny" || (action === "ask" && tool !== "*");
    return pathRules(root, subject, denies);
  });
  return lastMatchWins(rules);
}

function outsideRules(config: OpenCodeConfig, root: string): PathRules[] {
  const rules = rulesFor(config, "external_directory").flatMap(({ subject, action }) =>
    pathRules("/", subject, action === "deny"),
  );
  return lastMatchWins([
    ...rules,
    ...anchored(root, "**").map((pattern) => ({ pattern, denies: false })),
  ]);
}

/** The client's `*` also matches a slash, which takes two gitignore patterns. */
function pathRules(folder: string, subject: string, denies: boolean): OrderedRule[] {
  const [first = "", ...rest] = subject.replace(/[[\]]/g, "\\$&").split(/\*+/);
  let spellings = [first];
  for (const [index, part] of rest.entries()) {
    const wildcards = index < MAX_WILDCARDS ? ["*", "*/**/*"] : ["*"];
    spellings = spellings.flatMap((start) => wildcards.map((wildcard) => start + wildcard + part));
  }

  return spellings
    .flatMap((spelling) => anchoredAnywhere(folder, spelling))
    .map((pattern) => ({ pattern, denies }));
}

/** The rules that can decide for this tool. The last that matches wins, so none before the last for every subject counts. */
function rulesFor(config: OpenCodeConfig, tool: string): OpenCodeRule[] {
  const rules = [config, mainAgent(config)]
    .flatMap(listRules)
    .filter((rule) => fitsWildcard(tool, rule.tool));
  const lastGeneral = rules.findLastIndex(({ subject }) => subject === "*");

  return rules.slice(Math.max(0, lastGeneral));
}

function listRules({ tools = {}, permission = {} }: AgentConfig): OpenCodeRule[] {
  const switches = Object.entries(tools).map(
    ([tool, isOn]) => [tool, isOn ? "allow" : "deny"] as const,
  );

  return [...switches, ...Object.entries(permission)].flatMap(([tool, rule]) => {
    const actions = typeof rule === "string" ? { "*": rule } : rule;
    return Object.entries(actions).map(([subject, action]) => ({ tool, subject, action }));
  });
}
