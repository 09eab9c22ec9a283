import ignore from "ignore";
import { LOG_FOLDER } from "../../../core/archive/session.ts";
import { BUNDLES } from "../../../core/protocol/layout.ts";
import { CREDENTIAL_FILES } from "../../../core/protocol/seat.ts";
import { isInside, relativePath } from "../../../platform/files.ts";

/** Where personas are kept, in a project and under the user's home. The first is also their place in the kit. */
export const PERSONA_FOLDERS = [".claude/skills/committee/personas", ".agents/skills/committee/personas"] as const;

/** What no seat may read: credentials, what other seats have said, and their personas, also as the kit bundles them. */
export const HIDDEN = [
  ...CREDENTIAL_FILES,
  LOG_FOLDER,
  ...PERSONA_FOLDERS.map((folder) => `/${folder}`),
  `/${BUNDLES}/lib-kit.cjs`,
];

/** `HIDDEN` and the files of these personas, as far as they are in the project. */
export function hiddenPatterns(root: string, personas: { file?: string }[]): string[] {
  const inside = personas.flatMap(({ file }) => (file && isInside(root, file) ? relativePath(root, file) : []));
  return [...HIDDEN, ...inside.map((path) => `/${path.replace(/[[\]*?]/g, "\\$&")}`)];
}

/** Tests a path, spelt from the top of the project, against gitignore patterns. */
export function matcher(patterns: string[]): (path: string) => boolean {
  const rules = ignore({ allowRelativePaths: true }).add(patterns);
  return (path) => path !== "" && rules.ignores(path);
}
