import { resolve } from "node:path";
import { roleOfAgent } from "../../core/protocol/agent-names.ts";
import { isJudge } from "../../core/protocol/names.ts";
import { explain } from "../../platform/errors.ts";
import { callHook } from "./bridge.ts";
import { type Api, type MessagePart, resultOf } from "./sessions.ts";
import { begin, fail, finish, type PluginHost, type TaskCall, type TaskInput } from "./tasks.ts";

interface Call {
  tool: string;
  sessionID: string;
  callID: string;
}

interface ShellInput {
  command: string;
  workdir?: string;
  timeout?: number;
}

interface TaskResult {
  output: string;
  metadata: { sessionId: string; background?: boolean };
}

interface BusEvent {
  type: string;
  properties: { sessionID?: string; part?: MessagePart };
}

const EDIT_TOOL = /^(?:edit|write|apply_patch)$/;
/** OpenCode kills a command after two minutes. These wait for longer, and have deadlines of their own. */
const LONG_COMMAND =
  /wait-run\.cjs|four-powers\.cjs"? (?:room|committee|run|compare|recheck|wait-run)\b/;
const LONG_TIMEOUT_MS = 2 * 3_600_000;

/** The plugin, which runs inside OpenCode. It starts a process only for a delegation, a start, a stop or a reviewer. */
export async function plugin(
  { client: api, directory }: { client: Api; directory: string },
  userOnlySkills: string[],
): Promise<object> {
  const parents = new Map<string, string | undefined>();
  const agents = new Map<string, string>();
  /** The model that each session last used, which may not be the configured one. Seats take it over. */
  const models = new Map<string, string>();
  const briefings = new Map<string, Promise<string | undefined>>();
  const tasks = new Map<string, TaskCall>();
  /** OpenCode does not wait for an event's handler, so the next request to a model does. */
  let handled: Promise<unknown> = Promise.resolve();

  async function conversationOf(id: string): Promise<string> {
    if (!parents.has(id)) parents.set(id, (await api.session.get({ path: { id } })).data?.parentID);
    const parent = parents.get(id);
    return parent ? conversationOf(parent) : id;
  }

  const hostIn = (cwd: string): PluginHost => ({
    api,
    async tell(session, event) {
      const answer = await callHook({ conversation: await conversationOf(session), cwd, event });
      if (answer.warning)
        await api.tui.showToast({ body: { message: answer.warning, variant: "warning" } });
      return answer;
    },
  });
  const host = hostIn(directory);

  async function guard(
    { tool, sessionID: id }: Call,
    { command, workdir = "" }: ShellInput,
  ): Promise<void> {
    const agent = agents.get(id) ?? "";
    const edits = EDIT_TOOL.test(tool);
    if (
      !isJudge(roleOfAgent(agent)) ||
      !(edits || (tool === "bash" && /\b(?:git|four-powers)\b/.test(command)))
    )
      return;
    const event = edits
      ? ({ kind: "edit", agent } as const)
      : ({ kind: "shell", agent, command } as const);
    const { refuse } = await hostIn(resolve(directory, workdir)).tell(id, event);
    if (refuse) throw new Error(refuse);
  }

  /** A stop cannot be held back, so the reminder is a new prompt. `opencode run` exits before it could be sent. */
  async function remind(id: string): Promise<void> {
    if (process.argv.includes("run") || (await conversationOf(id)) !== id) return;
    const { error, speaker } = await resultOf(api, id, 1);
    const busy = [...tasks.values()].some(({ parent }) => parent === id);
    // An error, or the user's own interruption, must not set the agent going again.
    const { refuse: text } = error ? {} : await host.tell(id, { kind: "stop", busy });
    if (text)
      await api.session.promptAsync({
        path: { id },
        body: { ...speaker, parts: [{ type: "text", text }] },
      });
  }

  function take(key: string): TaskCall | undefined {
    const task = tasks.get(key);
    tasks.delete(key);
    return task;
  }

  async function onEvent({
    type,
    properties: { sessionID: id = "", part },
  }: BusEvent): Promise<void> {
    if (type === "session.compacted") briefings.delete(id);
    if (part?.state?.status === "error") {
      // The hooks of a slash command's task get the part's ID in place of the call's.
      const task = take(`${part.sessionID} ${part.callID}`) ?? take(`${part.sessionID} ${part.id}`);
      if (task) await fail(host, task, part);
    }
    if (type !== "session.idle") return;
    const [task] = [...tasks].flatMap(
      ([key, { background }]) => (background === id && take(key)) || [],
    );
    await (task ? finish(host, task, id) : remind(id));
  }

  return {
    /** `doctor` looks for this mark. */
    async config(config: { four_powers?: string }) {
      config.four_powers = KIT_VERSION;
    },

    async event({ event }: { event: BusEvent }) {
      handled = handled
        .then(() => onEvent(event))
        .catch((error) => console.error(`Four Powers: ${explain(error)}`));
    },

    async "experimental.chat.system.transform"(
      { sessionID: id }: Partial<Call>,
      { system }: { system: string[] },
    ) {
      await handled;
      if (!id || (await conversationOf(id)) !== id) return;
      const start = async (): Promise<string> => {
        const { context, warning } = await host.tell(id, { kind: "start" });
        return [context, warning].filter(Boolean).join("\n");
      };
      // It stays the same until a compaction, so that the provider's cache holds.
      if (!briefings.has(id)) briefings.set(id, start());
      const briefing = await briefings.get(id);
      if (briefing) system.push(briefing);
    },

    /** The brief is added here and not to the call, which the orchestrator would pay for again at every turn. */
    async "chat.message"(
      { sessionID: id }: Call,
      {
        message,
        parts,
      }: {
        message: { agent: string; model?: { providerID: string; modelID: string } };
        parts: MessagePart[];
      },
    ) {
      agents.set(id, message.agent);
      if (message.model) models.set(id, `${message.model.providerID}/${message.model.modelID}`);

      await conversationOf(id);
      for (const task of tasks.values()) {
        const part = parts.find(({ text }) => text === task.prompt);
        if (!part || !task.brief || task.agent !== message.agent || task.parent !== parents.get(id))
          continue;
        part.text = task.brief;
        task.brief = undefined;
        return;
      }
    },

    async "shell.env"({ sessionID: id }: Partial<Call>, { env }: { env: Record<string, string> }) {
      if (!id) return;
      env.FOUR_POWERS_SESSION = await conversationOf(id);

      const model = models.get(id);
      if (model) env.FOUR_POWERS_OPENCODE_MODEL = model;
    },

    async "tool.execute.before"(
      call: Call,
      { args }: { args: TaskInput & ShellInput & { name: string } },
    ) {
      const { tool, sessionID: id, callID } = call;
      if (tool === "bash" && LONG_COMMAND.test(args.command)) args.timeout ??= LONG_TIMEOUT_MS;
      // The user's own slash command does not go through this tool.
      if (tool === "skill" && userOnlySkills.includes(args.name))
        throw new Error(`Only the user starts this skill. Ask them to type /${args.name}.`);
      if (tool !== "task") return guard(call, args);
      const caller = (await conversationOf(id)) === id ? undefined : agents.get(id);
      tasks.set(`${id} ${callID}`, await begin(host, id, callID, args, caller));
    },

    async "tool.execute.after"({ sessionID: id, callID }: Call, result?: TaskResult) {
      const key = `${id} ${callID}`;
      const task = tasks.get(key);
      if (!task || !result) return;
      if (result.metadata.background) task.background = result.metadata.sessionId;
      else result.output = await finish(host, take(key) ?? task, result.metadata.sessionId);
    },
  };
}
