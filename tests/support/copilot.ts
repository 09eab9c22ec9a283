import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { clientPath } from "./clients.ts";
import { folder } from "./scratch.ts";

/** Copilot unpacks 235 MB of itself on its first start. */
let unpacked = "";

/** What a place's clean environment needs to run Copilot CLI against a scripted model, and against nothing else. */
export function copilotEnv(place, model) {
  const home = join(place.env.HOME, ".copilot");
  mkdirSync(home, { recursive: true });
  writeFileSync(join(home, "config.json"), JSON.stringify({ trustedFolders: [place.dir] }));
  unpacked ||= folder();
  return {
    PATH: `${clientPath("copilot")}:${place.env.PATH}`,
    XDG_CACHE_HOME: unpacked,
    COPILOT_OFFLINE: "true",
    COPILOT_AUTO_UPDATE: "false",
    COPILOT_PROVIDER_BASE_URL: `${model.url}/v1`,
    COPILOT_PROVIDER_API_KEY: "dummy-key",
    COPILOT_MODEL: "scripted",
  };
}
