import type { Item, Source } from "../install/client.ts";

/** Codex and OpenCode both read this folder, in a project and in the user's home. */
export const SKILLS = ".agents/skills";

export function sharedSkills({ skills }: Source): Item[] {
  return Object.entries(skills).map(([path, content]) => ({ kind: "file", path: `${SKILLS}/${path}`, content }));
}
