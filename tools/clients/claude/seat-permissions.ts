import { homedir } from "node:os";
import type { PathRules, SeatSpec } from "../../core/protocol/seat.ts";
import {
  deniedMatcher,
  literalPattern,
  matchingPaths,
} from "../../features/discussions/seats/hidden.ts";
import { anchored, fitsWildcard, settingsFolders } from "../seat-rules.ts";
import { grantsPermissions, type SeatLayer } from "./seat-layers.ts";

const READ = ["Read", "Glob", "Grep"];
const WEB = ["WebSearch", "WebFetch"];
const DOMAIN_RULE = /^WebFetch\(domain:[^\s()]+\)$/;

/** A permission rule such as `Read(./cohort/**)`. Without a subject it is about the whole tool. */
interface Rule {
  text: string;
  tool: string;
  subject?: string;
  layer: SeatLayer;
}

export interface ClaudeRules {
  allow: Rule[];
  /** A seat has nobody to ask, so these bind it as deny rules do. */
  ask: Rule[];
  deny: Rule[];
}

interface SeatPermissions {
  tools: string[];
  permissions: { allow: string[]; deny: string[]; blockReadsOutsideWorkingDirectories: true };
}

export function rulesOf(layers: SeatLayer[]): ClaudeRules {
  const read = (from: SeatLayer[], kind: keyof ClaudeRules): Rule[] =>
    from.flatMap(
      (layer) => layer.permissions?.[kind].map((text) => parseRule(text.trim(), layer)) ?? [],
    );

  return {
    allow: read(layers.filter(grantsPermissions), "allow"),
    ask: read(layers, "ask"),
    deny: read(layers, "deny"),
  };
}

export function deniedPaths({ ask, deny }: ClaudeRules, root: string): PathRules[] {
  const rules = [...deny, ...ask];
  const onPaths = rules.filter(({ tool, subject }) => subject && READ.includes(tool));
  const patterns = onPaths.flatMap((rule) => rulePatterns(rule, root));
  const everything = barsTool(rules, "Read") ? anchored(root, "**") : [];

  return [patterns, everything].filter((list) => list.length > 0);
}

export function limitsWeb({ deny }: ClaudeRules): boolean {
  return deny.some(({ tool }) => WEB.some((name) => fitsWildcard(name, tool)));
}

/** The tools of one seat, and the rules that it runs under. */
export function seatPermissions(rules: ClaudeRules, spec: SeatSpec): SeatPermissions {
  const binding = [...rules.deny, ...rules.ask];
  const reading = spec.tools === "none" ? [] : READ.filter((tool) => !barsTool(binding, tool));
  const allow = webGrants(rules, spec);
  const browsing = WEB.filter((tool) => allow.some((rule) => rule.startsWith(tool)));

  const denied =
    reading.length > 0 ? spec.denied.flatMap((list) => plainPatterns(list, spec.root)) : [];
  const deny = [
    ...spec.hidden.map((pattern) => `Read(${pattern.startsWith("/") ? "." : "**/"}${pattern})`),
    ...denied.map((pattern) => `Read(${pattern})`),
    ...binding.map(({ text }) => text).filter((text) => DOMAIN_RULE.test(text)),
  ];
  // Reading inside the project needs no rule, and a bare "Read" among those allowed would open the whole disk.
  return {
    tools: [...reading, ...browsing],
    permissions: { allow, deny, blockReadsOutsideWorkingDirectories: true },
  };
}

function webGrants({ allow, ask, deny }: ClaudeRules, { web }: SeatSpec): string[] {
  if (web === "off") return [];
  // To ask for the web is to answer the question that an "ask" rule would put.
  if (web === "asked") return WEB.filter((tool) => !barsTool(deny, tool));

  const granted = allow.filter(
    ({ tool }) => WEB.includes(tool) && !barsTool([...deny, ...ask], tool),
  );
  return granted
    .filter(({ text, tool }) => text === tool || DOMAIN_RULE.test(text))
    .map(({ text }) => text);
}

function parseRule(text: string, layer: SeatLayer): Rule {
  const [, tool = text, subject] = /^([^(]+)\((.*)\)$/s.exec(text) ?? [];
  return {
    text,
    tool,
    subject: subject === "*" ? undefined : subject?.replace(/\\([()])/g, "$1"),
    layer,
  };
}

function barsTool(rules: Rule[], name: string): boolean {
  return rules.some(({ tool, subject }) => !subject && fitsWildcard(name, tool));
}

/** `//path` is absolute, `/path` starts at the settings' own project, and a single name matches at any depth. */
function rulePatterns({ subject = "", layer }: Rule, root: string): string[] {
  if (subject.startsWith("//")) return anchored("/", subject.slice(2));
  if (subject.startsWith("~/")) return anchored(homedir(), subject.slice(2));
  if (subject.startsWith("/")) return anchored(layer.top, subject);

  const path = subject.replace(/^\.\//, "");
  const isSingleName = !path.replace(/\/(\*\*)?$/, "").includes("/");
  const here = settingsFolders(root).flatMap((folder) => anchored(folder, path));
  return isSingleName ? [...here, ...anchored(root, `**/${path}`)] : here;
}

/** The client's deny rules have no exceptions, so for a list that has some, the files themselves are named. */
function plainPatterns(list: PathRules, root: string): string[] {
  if (!list.some((pattern) => pattern.startsWith("!"))) return list.map((pattern) => `/${pattern}`);

  const isDenied = deniedMatcher([list]);
  return matchingPaths(root, (path) => isDenied(`${root}/${path}`))
    .flatMap((path) => anchored(root, literalPattern(path)))
    .map((pattern) => `/${pattern}`);
}
