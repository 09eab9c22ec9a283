import { LLMock } from "@copilotkit/aimock";

/** What every scripted answer reports that it used. */
export const USAGE = { input_tokens: 1000, output_tokens: 50 };

let calls = 0;

export const say = (content) => ({ content });
export const call = (name, input) => ({
  toolCalls: [{ name, arguments: JSON.stringify(input), id: `toolu_${++calls}` }],
});
export const together = (...answers) => ({ toolCalls: answers.flatMap(({ toolCalls }) => toolCalls) });
export const httpError = (status, message) => ({ status, error: { message, type: "invalid_request_error" } });

/**
 * A scripted model on loopback. It proves wiring, never judgement. `script` gets each request, in one shape for all
 * clients, and returns an answer made with the functions above.
 */
export async function scriptedModel(script) {
  const mock = new LLMock({ host: "127.0.0.1", port: 0, chunkSize: 4096, logLevel: "silent" });
  const requests = [];
  mock.addFixture({
    match: { predicate: () => true },
    async response(body) {
      const request = describe(body);
      requests.push(request);
      return { usage: USAGE, ...(await script(request)) };
    },
  });
  await mock.start();
  return { url: mock.url, mock, requests, stop: () => mock.stop() };
}

function describe({ model, messages, tools = [] }) {
  const text = ({ content }) =>
    typeof content === "string" ? content : (content ?? []).map((part) => part.text).join("");
  const from = (...roles) => messages.filter(({ role }) => roles.includes(role)).map(text);
  const answered = messages.findLastIndex(({ role }) => role === "assistant");
  return {
    model,
    messages,
    tools: tools.map((tool) => tool.function?.name),
    system: from("system").join("\n"),
    all: messages.map(text).join("\n"),
    /** All that came after the model's last answer. */
    latest: messages
      .slice(answered + 1)
      .map(text)
      .join("\n"),
    toolResults: from("tool"),
    /** How many times the model has answered in this conversation. */
    turn: from("assistant").length,
  };
}
