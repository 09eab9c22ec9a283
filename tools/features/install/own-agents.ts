import { homedir } from "node:os";
import { type Client, ROLES, type Role, roleOf } from "../../core/protocol/names.ts";
import type { FoundAgent, InstallTarget } from "./client.ts";
import { installerOf } from "./clients.ts";
import { shownPath } from "./content.ts";
import type { Manifest } from "./manifest.ts";
import type { KitTexts } from "./prompts.ts";
import type { Site } from "./site.ts";

const PHRASE_WORDS = 5;
/** Prompts that were written apart share next to no phrases, even on the same subject. */
const COPIED_SHARE = 0.2;
const REPLY_FORMAT = /Verdict:|Escalation Signal/i;

export interface OwnAgent {
  role: Role;
  /** As the manifest spells it. */
  path: string;
}

/** The user's agents that have a role's name and are no copy of that role's prompt in any of these releases. */
export async function findOwnAgents(
  site: Site,
  clients: Client[],
  releases: KitTexts[],
  previous?: Manifest,
): Promise<OwnAgent[]> {
  // A project's agent hides a personal one. Those count only once, or each teammate's init would change the project.
  const personal: InstallTarget = { ...site, scope: "user", root: homedir() };
  const targets = site.project && !previous?.renamed ? [site, personal] : [site];

  const found: FoundAgent[] = [];
  for (const client of clients) {
    const installer = await installerOf(site, client);
    for (const target of targets) found.push(...((await installer.findAgents?.(target)) ?? []));
  }

  return ROLES.flatMap((role) => {
    const prompts = releases.map((texts) => texts[`.claude/agents/${role}.md`] ?? "");
    const namesakes = found.filter(({ names }) => names.some((name) => roleOf(name) === role));

    return namesakes.flatMap((agent) => {
      const path = shownPath(site.root, agent.path);
      return isRolePrompt(agent.text, prompts, path in (previous?.files ?? {})) ? [] : { role, path };
    });
  });
}

/** A file that `init` wrote stays the role through any rewrite that leaves a phrase of ours or the reply's format. */
function isRolePrompt(text: string, prompts: string[], wasInstalled: boolean): boolean {
  const share = Math.max(...prompts.map((prompt) => sharedPhrases(text, prompt)));
  if (share >= COPIED_SHARE) return true;

  return wasInstalled && (share > 0 || REPLY_FORMAT.test(text) || !text.trim());
}

/** The share of the shorter text that the other also has. Wrapping lines anew changes nothing. */
function sharedPhrases(one: string, other: string): number {
  const [ones, others] = [phrasesOf(one), phrasesOf(other)];
  const shared = [...ones].filter((phrase) => others.has(phrase));

  return shared.length / Math.max(1, Math.min(ones.size, others.size));
}

/** The lines that give a model or a list of tools are much the same in every agent's file, so they are left out. */
function phrasesOf(text: string): Set<string> {
  const prose = text.replace(/^(name|model\w*|effort|mode|tools|disallowedTools) *[:=].*$/gm, "");
  const words = prose.toLowerCase().match(/[a-z]+/g) ?? [];

  return new Set(words.slice(PHRASE_WORDS - 1).map((_, at) => words.slice(at, at + PHRASE_WORDS).join(" ")));
}
