import { oneLine } from "../../platform/text.ts";

interface ListedHook {
  eventName: string;
  command?: string;
  enabled: boolean;
  trustStatus: string;
}

/** What Codex itself makes of a folder. */
export interface CodexFolderReport {
  hooks: ListedHook[];
  warnings: string[];
  config: { agents?: { enabled?: boolean } | null };
}

/** Asks the client's app server, which only reads for these two questions. Gives its last words if it fails. */
export async function askAboutFolder(cwd: string): Promise<CodexFolderReport | string> {
  const { execa } = await import("execa");
  const server = execa("codex", ["app-server"], {
    cwd,
    reject: false,
    timeout: 20_000,
    env: { NO_COLOR: "1" },
  });
  const send = (message: object): boolean => server.stdin.write(`${JSON.stringify(message)}\n`);
  send({
    id: 0,
    method: "initialize",
    params: { clientInfo: { name: "four-powers", version: KIT_VERSION } },
  });
  send({ method: "initialized" });
  send({ id: 1, method: "hooks/list", params: { cwds: [cwd] } });
  const report: CodexFolderReport = { hooks: [], warnings: [], config: {} };
  let problem: string | undefined;
  let isWhole = false;

  for await (const line of server) {
    const { id, method, params, result, error } = JSON.parse(line);
    problem ??= error?.message;
    if (method === "configWarning")
      report.warnings.push(`${params.summary} ${params.details ?? ""}`);
    if (id === 1) {
      const { hooks = [], warnings = [], errors = [] } = result?.data[0] ?? {};
      report.hooks = hooks;
      report.warnings.push(...warnings, ...errors.map(({ message }: Error) => message));
      send({ id: 2, method: "config/read", params: { cwd } });
    }
    if (id !== 2) continue;
    report.config = result?.config ?? {};
    isWhole = true;
    server.stdin.end();
  }

  const { stderr } = await server;
  if (isWhole && !problem) return report;
  return oneLine(problem || stderr.trim().split("\n").at(-1) || "It gave no answer.", 400);
}
