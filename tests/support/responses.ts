import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { USAGE } from "./model.ts";

/** Of each request's input tokens, this many come from the cache. */
export const CACHED = 400;

let ids = 0;

export const toolCall = (name, input, namespace = undefined) => ({
  items: [{ type: "function_call", call_id: `call_${++ids}`, name, namespace, arguments: JSON.stringify(input) }],
});
export const freeformCall = (name, input) => ({
  items: [{ type: "custom_tool_call", call_id: `call_${++ids}`, name, input }],
});

/** Stands in for the encryption that the real back end applies to a message between agents. */
export const scramble = (plain) => `gAAAAA${Buffer.from(plain).toString("base64url")}`;
const unscramble = (sent) => (sent.startsWith("gAAAAA") ? Buffer.from(sent.slice(6), "base64url").toString() : sent);

/**
 * The scripted model for Codex, on loopback. It is apart from model.ts because that library's Responses API lacks
 * namespaced tools, freeform tools and messages between agents. Requests and answers have the same shape in both.
 */
export async function responsesModel(script) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const request = describe(JSON.parse((await text(incoming)) || "{}"));
    requests.push(request);
    const { status, error, content, items = [message(content)] } = await script(request);
    if (error) return response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ error }));
    const id = `resp_${++ids}`;
    const total = USAGE.input_tokens + USAGE.output_tokens;
    const usage = { ...USAGE, input_tokens_details: { cached_tokens: CACHED }, total_tokens: total };
    const events = [
      { type: "response.created", response: { id } },
      ...items.map((item) => ({ type: "response.output_item.done", item })),
      { type: "response.completed", response: { id, usage } },
    ];
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, requests, stop };
}

function message(words) {
  return { type: "message", id: `msg_${++ids}`, role: "assistant", content: [{ type: "output_text", text: words }] };
}

function describe(body) {
  const { model, input = [], instructions = "" } = body;
  const isAnswer = ({ role, type }) => role === "assistant" || /_call$/.test(type);
  const starts = input.filter((item, i) => isAnswer(item) && !isAnswer(input[i - 1] ?? {}));
  const words = (items) => items.map(wordsOf).join("\n");
  const names = (tools = []) => tools.flatMap((tool) => (tool.tools ? names(tool.tools) : (tool.name ?? tool.type)));
  return {
    body,
    model,
    tools: names([...(body.tools ?? []), ...input.flatMap((item) => item.tools ?? [])]),
    system: `${instructions}\n${words(input.filter(({ role }) => role === "developer"))}`,
    all: `${instructions}\n${words(input)}`,
    latest: words(input.slice(input.findLastIndex(isAnswer) + 1)),
    toolResults: input.filter(({ type }) => /_call_output$/.test(type)).map(wordsOf),
    turn: starts.length,
  };
}

function wordsOf({ content, output = content ?? [] }) {
  if (typeof output === "string") return output;
  return output.map((part) => part.text ?? unscramble(part.encrypted_content ?? "")).join("\n");
}
