import type { InstallItem, Prompts } from "../features/install/client.ts";
import { parseFrontMatter } from "../platform/front-matter.ts";

/** Codex and OpenCode both read this folder, in a project and in the user's home. */
export const SKILLS = ".agents/skills";

export function sharedSkills({ skills }: Prompts): InstallItem[] {
  return Object.entries(skills).map(([path, content]) => ({
    kind: "file",
    path: `${SKILLS}/${path}`,
    content,
  }));
}

/** The names of the skills that no model may start by itself. */
export function userOnlySkills({ skills }: Prompts): string[] {
  return Object.entries(skills).flatMap(([path, text]) => {
    const [name = "", file] = path.split("/");
    return file === "SKILL.md" && parseFrontMatter(text, path).data["disable-model-invocation"]
      ? name
      : [];
  });
}
