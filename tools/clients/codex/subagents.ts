import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { HookEvent } from "../../core/protocol/hook.ts";
import { privatePath } from "../../platform/project.ts";
import type { CodexHook } from "./payload.ts";
import { readTranscript } from "./transcript.ts";

const LINK_WAIT_MS = 3000;
const FIRST_BRIEF = "This is your new brief, from the orchestrator. Start on it now.";
const NEW_BRIEF =
  "That answer was not delivered. Do what this new brief asks, then send your whole reply. If the brief is cut short, first read all of it in the file that its last line names.";

/** Notes where a new subagent's transcript is, and gives the prompt that waits for it. */
export function onSubagentStart(hook: CodexHook): string | undefined {
  const { notes, agent_id: id = "", transcript_path: transcript } = hook;
  const name = readTranscript(transcript).path ?? id;
  const brief = notes.brief.get(name);
  notes.child.set(name, { id, transcript: transcript ?? "" });

  return brief && `${FIRST_BRIEF}\n\n${handOver(hook, name, brief.text)}`;
}

/** A subagent's reply, or the follow-up that it has yet to read: no hook runs when one arrives, so it gets it here. */
export async function onSubagentStop(hook: CodexHook): Promise<HookEvent[] | string> {
  const {
    notes,
    agent_id: id = "",
    agent_type: agent = "",
    last_assistant_message: text,
    model,
  } = hook;
  const { path: name = id, effort, tokens } = readTranscript(hook.agent_transcript_path);

  // A quick subagent can end before the hook of the call that started it.
  const deadline = Date.now() + LINK_WAIT_MS;

  while (!notes.call.get(name) && notes.asked.names().length > 0 && Date.now() < deadline)
    await sleep(25);
  const thread = notes.call.get(name)?.thread ?? id;
  const brief = notes.brief.get(name);
  if (brief?.thread !== thread)
    return [{ kind: "reply", thread, agent, text: text ?? "", model, effort, tokens }];

  return `${NEW_BRIEF}\n\n${handOver(hook, name, brief.text)}`;
}

/** The turns that ended since the last look. A subagent that fails fires no hook, so only its transcript tells. */
export function endings({ notes }: CodexHook, restarted = false): HookEvent[] {
  return notes.busy.names().flatMap((name): HookEvent[] => {
    const thread = notes.call.get(name)?.thread;
    const { ending, model, tokens } = readTranscript(notes.child.get(name)?.transcript);
    const ended = ending && ending.turn !== notes.busy.get(name)?.after;
    if (!thread || !(ended || restarted)) return [];
    notes.busy.remove(name);
    const reason = ended ? ending.error : "Codex ended while it worked.";
    return [
      reason ? { kind: "failure", thread, reason, model, tokens } : { kind: "delivered", thread },
    ];
  });
}

/** Prompts that the client turned down after they were archived, as when their agent is closed or too many work. */
export function neverStarted({ notes }: CodexHook): HookEvent[] {
  return notes.asked.names().map((thread) => {
    notes.asked.remove(thread);
    return { kind: "failure", thread, reason: "Codex did not start it." };
  });
}

/** A compaction drops what a hook has said, and no hook can say it again. So a copy stays where the agent's file says. */
function handOver(
  { project, notes, agent_id: id = "" }: CodexHook,
  name: string,
  text: string,
): string {
  const copy = privatePath(project, "codex", `${encodeURIComponent(id)}.md`) ?? "";
  appendFileSync(copy, `${text}\n\n`, { mode: 0o600 });
  notes.brief.remove(name);
  return text;
}
