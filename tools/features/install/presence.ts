import { existsSync } from "node:fs";
import { join } from "node:path";
import { KIT } from "../../core/protocol/layout.ts";
import type { Project } from "../../platform/project.ts";
import { HOOK, HOOK_ASIDE, hookPlaces } from "./hook-places.ts";

/** Git does not clone hooks, so a teammate's clone has the kit and no commit check. It costs one call to git. */
export async function setupNotice({ root, home, gitDir }: Project): Promise<string | undefined> {
  const script = [HOOK_ASIDE, HOOK].find((path) => existsSync(join(root, path)));
  if (!gitDir || !script) return undefined;

  const places = await hookPlaces({ root, home, gitDir }, script);
  if (places.every(({ state }) => state === "wired")) return undefined;
  return `The Four Powers commit check is not active in this clone. To set it up, run: ${KIT} init`;
}
