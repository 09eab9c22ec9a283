import { join } from "node:path";
import { listFolder, readText } from "../../platform/files.ts";
import { userFolder } from "./home.ts";
import { readTranscript } from "./transcript.ts";

/** The provider and model of the session that runs this command. A profile or a flag may have chosen them. */
export function hostSession(): { provider?: string; model?: string } | undefined {
  const file = sessionFile(process.env.CODEX_THREAD_ID);
  if (!file) return undefined;

  const [firstLine = ""] = readText(file)?.split("\n", 1) ?? [];
  return {
    provider: /"model_provider":"([^"]+)"/.exec(firstLine)?.[1],
    model: readTranscript(file).model,
  };
}

/** Codex keeps a thread in `sessions/<year>/<month>/<day>/`. The newest folders are searched first. */
export function sessionFile(
  thread: string | undefined,
  folder = join(userFolder(), "sessions"),
): string | undefined {
  if (!thread) return undefined;

  for (const name of listFolder(folder).sort().reverse()) {
    if (name.endsWith(`-${thread}.jsonl`)) return join(folder, name);

    const found = /^\d+$/.test(name) && sessionFile(thread, join(folder, name));
    if (found) return found;
  }
  return undefined;
}
