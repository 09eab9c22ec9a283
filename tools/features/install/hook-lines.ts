import { findBlock, withoutBlock } from "./block.ts";
import { digest, mentions } from "./content.ts";

export const GIT_EVENTS = ["pre-commit", "pre-merge-commit"];

/** What comes before the user's own commands in a hook: options, and the opening lines of simple-git-hooks and husky 8. */
const PREAMBLE =
  /^[ \t]*(#.*|set [-+]\w+( \w+)?|\. .*husky\.sh"?)$|^if .*SIMPLE_GIT_HOOKS.*\n( .*\n)*fi$/gm;

/**
 * The lines that `init` puts at the top of a hook. Several hooks may be links to one script, so they act only under
 * the names of ours. A linked worktree may not have the check yet. A branch from before the kit commits as it did.
 */
export function callLines(script: string): string {
  const names = GIT_EVENTS.flatMap((event) => [`*${event}`, `*${event}.legacy`]);
  return [
    `case "$0" in ${names.join(" | ")})`,
    `  four_powers=${script}`,
    '  [ -f "$four_powers" ] || four_powers="$(git rev-parse --git-common-dir)/../$four_powers"',
    '  [ ! -f "$four_powers" ] || sh "$four_powers" || exit 1',
    "esac",
  ].join("\n");
}

/** The line for a user to paste. It outlives the kit, and must then do nothing. */
export function pastedLine(script: string): string {
  return `[ ! -f ${script} ] || sh ${script} || exit 1`;
}

export function withoutCallLines(text: string, file: string): string {
  const found = findBlock(text, file);
  return found ? withoutBlock(text, found) : text;
}

/** Whether the hook calls the check before the line where it always ends. */
export function callsCheck(text: string, script: string): boolean {
  const last = /^(exit\b|exec +[^\s\d<>]).*/m.exec(text);
  return mentions(last ? text.slice(0, last.index + last[0].length) : text, script);
}

/** Whether the kit's block is there, but edited or from another release. */
export function hasOtherCallLines(text: string, file: string, script: string): boolean {
  const block = findBlock(text, file);
  return block !== undefined && digest(block.content) !== digest(callLines(script));
}

/** Whether a refusal by the check ends the hook before any command of the user's has run. */
export function callsCheckFirst(text: string, file: string, script: string): boolean {
  const commands = (part: string): string => part.replace(PREAMBLE, "").trim();

  const block = findBlock(text, file);
  if (block) return !commands(text.slice(0, block.start)) && !hasOtherCallLines(text, file, script);

  const all = commands(text);
  return all.startsWith(pastedLine(script)) || all === `sh ${script}`;
}
