import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { addTokens, NO_TOKENS } from "../../core/protocol/entry.ts";
import type { ClientProcess, Driver, SeatReply, SeatSpec } from "../../core/protocol/seat.ts";
import { SEAT_AGENT } from "./seat-plugin.ts";
import { tokensOf, type Usage } from "./sessions.ts";

/** The fields that we use of the events of `opencode run --format json`. */
interface RunEvent {
  type: string;
  sessionID?: string;
  part?: { text?: string; tokens?: Usage; cost?: number };
  error?: { name: string; data?: { message?: string; statusCode?: number } };
}

const ENV = {
  // The project's own settings can start programs. This also leaves out its AGENTS.md and the kit's plugin.
  OPENCODE_DISABLE_PROJECT_CONFIG: "1",
  OPENCODE_DISABLE_CLAUDE_CODE: "1",
  OPENCODE_DISABLE_EXTERNAL_SKILLS: "1",
  OPENCODE_AUTO_SHARE: "0",
};

export const driver: Driver = {
  program: "opencode",
  login: 'Run "opencode auth login".',
  streams: false,
  isHost: () => Boolean(process.env.OPENCODE_PID),
  open(spec, launch) {
    const { model, effort, scratch } = spec;
    // In a database of its own, a seat is not the session that the user's "opencode --continue" takes up.
    const env = { ...ENV, OPENCODE_DB: join(scratch, "seat.db"), OPENCODE_CONFIG_CONTENT: configOf(spec) };
    const session: { id?: string } = {};
    return {
      async ask(prompt) {
        // With a title, the client makes no request for one.
        const options = {
          format: "json",
          agent: SEAT_AGENT,
          title: "Seat",
          model,
          variant: effort,
          session: session.id,
        };
        const flags = Object.entries(options).flatMap(([name, value]) => (value ? `--${name}=${value}` : []));
        const child = launch(["run", ...flags], env);
        child.write(prompt);
        child.end();
        return { model, ...(await readReply(child, session)) };
      },
    };
  },
};

function configOf({ system, schema, tools, root, handouts, hidden, scratch }: SeatSpec): string {
  const plugin = join(scratch, "plugin.js");
  const kit = JSON.stringify(join(__dirname, "lib-opencode.cjs"));
  const limits = JSON.stringify({ root, handouts, hidden, tools });
  writeFileSync(plugin, `import kit from ${kit};\nexport const Seat = () => kit.seatPlugin(${limits});\n`);
  const prompt = `${system}\n\nEnd each turn with one JSON object and no other text. It must fit this schema:\n${JSON.stringify(schema)}`;
  // The agent has no tool until the plugin, which guards the files, has loaded.
  const agent = { mode: "primary", prompt, permission: { "*": "deny" } };
  const config = { share: "disabled", snapshot: false, lsp: false, plugin: [pathToFileURL(plugin).href] };
  // OpenCode would fill in "{env:NAME}" and "{file:path}", wherever they stand.
  return JSON.stringify({ ...config, agent: { [SEAT_AGENT]: agent } }).replace(/\{(?=env:|file:)/g, "\\u007b");
}

async function readReply(child: ClientProcess, session: { id?: string }): Promise<SeatReply> {
  const reply: SeatReply = {};
  for (let event = await child.next<RunEvent>(); event; event = await child.next<RunEvent>()) {
    const { type, part = {}, error } = event;
    session.id ??= event.sessionID;
    if (type === "text") reply.answer = part.text;
    if (error) reply.error ??= { message: error.data?.message ?? error.name, status: statusOf(error) };
    if (type !== "step_finish" || !part.tokens) continue;
    reply.tokens = addTokens(reply.tokens ?? NO_TOKENS, tokensOf(part.tokens));
    // A model without a price costs 0 here, and a budget must still hold for it.
    reply.cost = (reply.cost ?? 0) + (part.cost ?? 0) || undefined;
  }
  if (!reply.error && !reply.tokens) reply.error = { message: await child.exitReport() };
  return reply.error ? { ...reply, answer: undefined } : reply;
}

function statusOf({ name, data }: NonNullable<RunEvent["error"]>): number | undefined {
  return name === "ProviderAuthError" ? 401 : data?.statusCode;
}
