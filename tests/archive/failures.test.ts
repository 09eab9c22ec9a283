import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { conversation } from "../support/conversation.ts";
import { repository } from "../support/scratch.ts";

const API_ERROR = { type: "assistant", message: { model: "<synthetic>" }, isApiErrorMessage: true };
const TELLINGS = {
  "in the foreground": (agent) => ["PostToolUseFailure", { ...agent.starting("Task: T1"), error: "Overloaded" }],
  "in the background": ({ agentId }) => [
    "UserPromptSubmit",
    {
      prompt: `<task-notification>\n<task-id>${agentId}</task-id>\n<status>failed</status>\n<summary>Overloaded</summary>\n`,
    },
  ],
};

test.each(Object.entries(TELLINGS))("a failure %s counts the tokens that the client writes late", async (_, tell) => {
  const repo = repository();
  const talk = conversation(repo);
  const agent = await talk.start("executor", "Task: T1");
  agent.stopping("The first request.");
  const told = talk.send(...tell(agent));
  await sleep(250);
  agent.stopping("The second request.");
  appendFileSync(agent.transcript, `${JSON.stringify(API_ERROR)}\n`);
  await told;
  expect(repo.entries().at(-1)).toMatchObject({ type: "failure", tokens: { input: 200, output: 20 } });
});

test("a failure is archived even if its transcript never ends in an error", async () => {
  const repo = repository();
  const talk = conversation(repo);
  const agent = await talk.start("executor", "Task: T1");
  agent.stopping("The only request.");
  await talk.send("PostToolUse", {
    ...agent.starting("Task: T1"),
    tool_response: { status: "completed", turnLimit: 1 },
  });
  expect(repo.entries().at(-1)).toMatchObject({ type: "failure", tokens: { input: 100, output: 10 } });
});
