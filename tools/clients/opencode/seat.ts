import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { addTokens, NO_TOKENS } from "../../core/protocol/entry.ts";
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
import { mergeLayers } from "../seat-rules.ts";
import { type OpenCodeLayers, readOpenCodeLayers } from "./seat-layers.ts";
import { deniedPaths, limitsWeb, seatTools } from "./seat-permissions.ts";
import { type PluginLimits, RETRY_EVENT, SEAT_AGENT } from "./seat-plugin.ts";
import { ownModel, providerObstacle, providerSettings, providersFor } from "./seat-provider.ts";
import { type OpenCodeUsage, tokensOf } from "./sessions.ts";

/** The fields that we use of the events of `opencode run --format json`. */
interface RunEvent {
  type: string;
  sessionID?: string;
  part?: { text?: string; tokens?: OpenCodeUsage; cost?: number };
  error?: { name: string; data?: { message?: string; statusCode?: number } };
  /** `next` is the time of the next try. */
  retry?: { attempt: number; message: string; next: number };
}

interface SeatSession {
  id?: string;
  /** Of the prompt under way. */
  usage: SeatUsage;
}

const ENV = {
  // The project's own settings can start programs. This also leaves out its AGENTS.md and the kit's plugin.
  OPENCODE_DISABLE_PROJECT_CONFIG: "1",
  OPENCODE_DISABLE_CLAUDE_CODE: "1",
  OPENCODE_DISABLE_EXTERNAL_SKILLS: "1",
  OPENCODE_AUTO_SHARE: "0",
  // It would leave out the seat's plugin, and with that its tools.
  OPENCODE_PURE: undefined,
};

export const driver: Driver = {
  program: "opencode",
  login: 'Run "opencode auth login".',
  streams: false,
  isHost: () => Boolean(process.env.OPENCODE_PID),

  async readSetup(project) {
    const layers = await readOpenCodeLayers(project);
    const model = ownModel(layers);

    return {
      denied: deniedPaths(layers, project.root),
      limitsWeb: limitsWeb(layers),
      model: () => model,
      isOwnProvider: (other) =>
        providersFor(model, layers).some((provider) => other.startsWith(`${provider}/`)),
      obstacle: (wanted) => providerObstacle(wanted, layers),
      open: (spec, launch) => openConversation(spec, layers, launch),
    };
  },
};

function openConversation(
  spec: SeatSpec,
  layers: OpenCodeLayers,
  launch: Launch,
): SeatConversation {
  const { model, effort, scratch } = spec;
  // In a database of its own, a seat is not the session that the user's "opencode --continue" takes up.
  const env = {
    ...ENV,
    OPENCODE_DB: join(scratch, "seat.db"),
    OPENCODE_CONFIG_CONTENT: seatConfig(spec, layers),
  };
  const session: SeatSession = { usage: {} };

  return {
    async ask(prompt, onRetry) {
      // With a title, the client makes no request for one.
      const options = {
        format: "json",
        agent: SEAT_AGENT,
        title: "Seat",
        model,
        variant: effort,
        session: session.id,
      };
      const flags = Object.entries(options).flatMap(([name, value]) =>
        value ? `--${name}=${value}` : [],
      );
      session.usage = {};

      const child = launch(["run", ...flags], env);
      child.write(prompt);
      child.end();
      return { model, ...(await readReply(child, session, onRetry)) };
    },
    unreported: () => session.usage,
  };
}

function seatConfig(spec: SeatSpec, layers: OpenCodeLayers): string {
  const { system, schema, root, handouts, hidden, denied, scratch } = spec;
  const plugin = writePlugin(scratch, {
    root,
    handouts,
    hidden,
    denied,
    tools: seatTools(layers, spec),
  });
  const prompt = `${system}\n\nEnd each turn with one JSON object and no other text. It must fit this schema:\n${JSON.stringify(schema)}`;

  // The agent has no tool until the plugin, which guards the files, has loaded.
  const agent = { [SEAT_AGENT]: { mode: "primary", prompt, permission: { "*": "deny" } } };
  const own = { share: "disabled", snapshot: false, lsp: false, plugin: [plugin], agent };
  const config = mergeLayers<object>([layers.inline, providerSettings(spec.model, layers), own]);

  // OpenCode would fill in "{env:NAME}" and "{file:path}", wherever they stand.
  return JSON.stringify(config).replace(/\{(?=env:|file:)/g, "\\u007b");
}

function writePlugin(folder: string, limits: PluginLimits): string {
  const file = join(folder, "plugin.js");
  const kit = JSON.stringify(join(__dirname, "lib-opencode.cjs"));

  writeFileSync(
    file,
    `import kit from ${kit};\nexport const Seat = () => kit.seatPlugin(${JSON.stringify(limits)});\n`,
  );
  return pathToFileURL(file).href;
}

async function readReply(
  child: ClientProcess,
  session: SeatSession,
  onRetry: (retry: ProviderRetry) => void,
): Promise<SeatReply> {
  let answer: string | undefined;
  let error: ProviderError | undefined;

  for (let event = await child.next<RunEvent>(); event; event = await child.next<RunEvent>()) {
    const { type, part = {}, retry } = event;
    session.id ??= event.sessionID;

    if (type === "text") answer = part.text;
    if (type === RETRY_EVENT && retry) onRetry({ ...retry, waitMs: retry.next - Date.now() });
    if (type === "step_finish" && part.tokens)
      session.usage = withStep(session.usage, part.tokens, part.cost);
    if (event.error) error ??= providerError(event.error);
  }

  if (!error && !session.usage.tokens) error = { message: await child.exitReport() };
  return { ...session.usage, ...(error ? { error } : { answer }) };
}

function withStep(
  { tokens = NO_TOKENS, cost = 0 }: SeatUsage,
  usage: OpenCodeUsage,
  price = 0,
): SeatUsage {
  // A model without a price costs 0 here, and a budget must still hold for it.
  return { tokens: addTokens(tokens, tokensOf(usage)), cost: cost + price || undefined };
}

function providerError({ name, data }: NonNullable<RunEvent["error"]>): ProviderError {
  return {
    message: data?.message ?? name,
    status: name === "ProviderAuthError" ? 401 : data?.statusCode,
  };
}
