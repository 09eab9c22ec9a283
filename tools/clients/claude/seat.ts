import type { ClientProcess, Driver, SeatReply, SeatSpec } from "../../core/protocol/seat.ts";

/** The fields that we use of the client's `stream-json` events. */
interface StreamEvent {
  type: string;
  model?: string;
  subtype?: string;
  is_error?: boolean;
  api_error_status?: number | null;
  result?: string;
  errors?: string[];
  structured_output?: unknown;
  total_cost_usd?: number;
  usage?: Record<string, number | undefined>;
}

const READ = ["Read", "Glob", "Grep"];
const WEB = ["WebSearch", "WebFetch"];

const ENV = {
  // Otherwise "@path" in a prompt attaches that file, and prompts hold other people's text.
  CLAUDE_CODE_DISABLE_ATTACHMENTS: "1",
  CLAUDE_CODE_DISABLE_CLAUDE_MDS: "1",
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
  // One retry lets the client renew an expired login. The default of ten would make a 401 take minutes.
  CLAUDE_CODE_MAX_RETRIES: "1",
};

export const driver: Driver = {
  // An editor's extension brings its own copy, which need not be on PATH.
  program: process.env.CLAUDE_CODE_EXECPATH || "claude",
  login: 'Run "claude auth login", or set ANTHROPIC_API_KEY.',
  streams: true,
  isHost: () => Boolean(process.env.CLAUDE_CODE_SESSION_ID || process.env.CLAUDECODE),
  open(spec, launch) {
    const child = launch(flags(spec), { ...ENV, CLAUDE_CODE_TMPDIR: spec.scratch });
    const paid = { dollars: 0 };
    return {
      ask(prompt) {
        child.write(`${JSON.stringify({ type: "user", message: { role: "user", content: prompt } })}\n`);
        return readReply(child, paid);
      },
    };
  },
};

function flags({ system, model, effort, tools, schema, handouts, hidden, maxCost }: SeatSpec): string[] {
  const permissions = {
    // Reading inside the project needs no rule, and a bare "Read" here would open the whole disk.
    allow: tools === "web" ? WEB : [],
    deny: hidden.map((pattern) => `Read(${pattern.startsWith("/") ? "." : "**/"}${pattern})`),
    blockReadsOutsideWorkingDirectories: true,
  };
  const options = {
    "input-format": "stream-json",
    "output-format": "stream-json",
    tools: { none: [], read: READ, web: [...READ, ...WEB] }[tools].join(),
    // The user's settings may hold the login. The project's are not trusted.
    "setting-sources": "user",
    settings: JSON.stringify({ disableAllHooks: true, permissions }),
    "permission-mode": "dontAsk",
    "add-dir": handouts,
    "system-prompt": system,
    "json-schema": JSON.stringify(schema),
    "max-budget-usd": String(maxCost),
    model,
    effort,
  };
  return [
    "--print",
    "--verbose",
    "--include-partial-messages",
    "--strict-mcp-config",
    "--no-session-persistence",
    "--disable-slash-commands",
    ...Object.entries(options).flatMap(([name, value]) => (value === undefined ? [] : `--${name}=${value}`)),
  ];
}

/** `paid` is the client's running total, of which each reply gets its own part. */
async function readReply(child: ClientProcess, paid: { dollars: number }): Promise<SeatReply> {
  let model: string | undefined;
  for (let event = await child.next<StreamEvent>(); event; event = await child.next<StreamEvent>()) {
    model = event.model ?? model;
    if (event.type !== "result") continue;
    const { usage = {}, total_cost_usd: total = paid.dollars } = event;
    const tokens = {
      input: usage.input_tokens ?? 0,
      output: usage.output_tokens ?? 0,
      cacheRead: usage.cache_read_input_tokens ?? 0,
      cacheWrite: usage.cache_creation_input_tokens ?? 0,
    };
    const used = { model, tokens, cost: Math.max(0, total - paid.dollars) };
    paid.dollars = total;
    // A failure of the API has the subtype "success" too.
    if (!event.is_error && event.subtype === "success") return { ...used, answer: event.structured_output };
    const message = event.result || event.errors?.join(" ") || `${event.subtype}`;
    return { ...used, error: { message, status: event.api_error_status ?? undefined } };
  }
  return { error: { message: await child.exitReport() } };
}
