import { accessSync, constants, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { addTokens, NO_TOKENS, type Tokens, totalTokens } from "../../core/protocol/entry.ts";
import type {
  ClientProcess,
  Driver,
  Launch,
  ProviderError,
  ProviderRetry,
  SeatConversation,
  SeatReply,
  SeatSpec,
  SeatUsage,
} from "../../core/protocol/seat.ts";
import { errorCode } from "../../platform/errors.ts";
import { userFolder } from "./home.ts";
import { seatConfig } from "./seat-config.ts";
import { homeWithoutRules, IGNORE_PERSONAL_RULES } from "./seat-home.ts";
import { sessionFile } from "./seat-sessions.ts";
import { type CodexSettings, readCodexSettings } from "./seat-settings.ts";
import { type CodexUsage, readTranscript, tokensOf } from "./transcript.ts";

/** The fields that we use of the events of `codex exec --json`. */
interface ExecEvent {
  type: string;
  thread_id?: string;
  item?: { type: string; text?: string; aggregated_output?: string; exit_code?: number | null };
  usage?: CodexUsage;
  message?: string;
  error?: { message: string };
}

interface CodexThread {
  id?: string;
  /** The client's running total, of which each reply gets its own part. */
  used: Tokens;
}

/** Errors, and a line for each response. */
const HTTP_LOG = "error,codex_http_client::client=debug";
const ASKED_TO_WAIT = /\/responses\S* status=(429|5\d\d) .*"retry-after": "([^"]+)"/;

export const driver: Driver = {
  program: "codex",
  login: 'Run "codex login".',
  streams: false,
  isHost: () => Boolean(process.env.CODEX_THREAD_ID),
  sandboxDenies,
  async readSetup(project) {
    const settings = await readCodexSettings(project);

    return {
      denied: settings.denied,
      limitsWeb: settings.search === "disabled",
      model: () => settings.model,
      obstacle: () => settings.obstacle,
      open: (spec, launch) => openConversation(spec, settings, launch),
    };
  },
};

function openConversation(
  spec: SeatSpec,
  settings: CodexSettings,
  launch: Launch,
): SeatConversation {
  const schema = join(spec.scratch, "schema.json");
  const rules = join(spec.scratch, "rules.md");
  writeFileSync(schema, JSON.stringify(spec.schema));
  writeFileSync(rules, `${spec.system}\n${IGNORE_PERSONAL_RULES}`);

  const env = { ...homeWithoutRules(spec.scratch, settings), RUST_LOG: HTTP_LOG };

  const thread: CodexThread = { used: NO_TOKENS };
  return {
    async ask(prompt, onRetry) {
      const config = seatConfig(spec, settings, rules).flatMap((setting) => ["--config", setting]);
      const resume = thread.id ? ["resume", thread.id] : [];
      const flags = [
        "--json",
        "--skip-git-repo-check",
        "--ignore-rules",
        "--output-schema",
        schema,
      ];

      const child = launch(["exec", ...config, ...resume, ...flags, "-"], env);
      child.takeErrorLines((line) => readHttpLog(line, onRetry));
      child.write(prompt);
      child.end();
      return { model: spec.model, ...(await readReply(child, thread, onRetry)) };
    },
    unreported: () => unreported(thread),
  };
}

/** The client waits as long as a provider asks, and says so only in its log. Gives whether the line is from that log. */
function readHttpLog(line: string, onRetry: (retry: ProviderRetry) => void): boolean {
  const [, status, wait = ""] = ASKED_TO_WAIT.exec(line) ?? [];
  if (status) {
    const waitMs = Number(wait) * 1000 || Date.parse(wait) - Date.now() || 0;
    onRetry({
      message: `the provider answered ${status}`,
      status: Number(status),
      attempt: 1,
      waitMs,
    });
  }

  return line.includes("codex_http_client::client");
}

/** The client prints its usage only when a turn completes, but its transcript has that of each request. */
function unreported({ id, used }: CodexThread): SeatUsage {
  const tokens = addTokens(readTranscript(sessionFile(id)).tokens ?? used, used, -1);
  return totalTokens(tokens) > 0 ? { tokens } : {};
}

/** Codex also sets its network variable for a command that the user let out, so the sandbox itself must show. */
function sandboxDenies(): string | undefined {
  const {
    CODEX_SANDBOX_NETWORK_DISABLED: offline,
    CODEX_SANDBOX: onMacOS,
    CODEX_THREAD_ID: inCodex,
  } = process.env;
  if (offline && (onMacOS || isForbidden(networkInterfaces))) return "the network";

  const isReadOnly = inCodex && isForbidden(() => accessSync(userFolder(), constants.W_OK));
  return isReadOnly ? "writes to the client's own folder" : undefined;
}

function isForbidden(call: () => unknown): boolean {
  try {
    call();
    return false;
  } catch (error) {
    return errorCode(error) !== "ENOENT";
  }
}

/** It reads to the end, since the thread cannot be resumed while this process still has it. */
async function readReply(
  child: ClientProcess,
  thread: CodexThread,
  onRetry: (retry: ProviderRetry) => void,
): Promise<SeatReply> {
  const reply: SeatReply = {};
  let attempt = 0;

  for (let event = await child.next<ExecEvent>(); event; event = await child.next<ExecEvent>()) {
    const { type, item, usage, error, message = "" } = event;
    thread.id ??= event.thread_id;
    if (item?.type === "agent_message") reply.answer = item.text;
    // A seat that can read nothing would still answer, and nobody would know.
    if (item?.exit_code && item.aggregated_output?.startsWith("bwrap: "))
      reply.error = {
        message: `Codex cannot start its sandbox: ${item.aggregated_output}`,
        status: 400,
      };
    const reconnection = type === "error" && /^Reconnecting[^(]*(?:\((.*)\))?/s.exec(message);
    if (reconnection) onRetry({ ...providerError(reconnection[1] ?? message), attempt: ++attempt });
    if (type === "turn.failed" && error) reply.error = providerError(error.message);
    if (type !== "turn.completed") continue;
    reply.tokens = addTokens(tokensOf(usage), thread.used, -1);
    thread.used = tokensOf(usage);
  }

  if (!reply.error && !reply.tokens) reply.error = { message: await child.exitReport() };
  return reply.error ? { ...reply, answer: undefined } : reply;
}

/** The client gives the status only in its words, and for a bad request only the provider's own JSON. */
function providerError(message: string): ProviderError {
  if (message.startsWith("Missing environment variable")) return { message, status: 401 };

  const named = Number(/\bstatus:? (\d{3})\b/.exec(message)?.[1]);
  return { message, status: named || (message.startsWith("{") ? 400 : undefined) };
}
