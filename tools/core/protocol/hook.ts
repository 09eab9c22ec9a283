import type { Tokens } from "./entry.ts";

/** What happened in a client, in words that all clients share. Adapters translate to these and decide nothing. */
export type HookEvent =
  | { kind: "start" }
  | { kind: "stop" /** Subagents are still at work. */; busy?: boolean }
  | Delegation
  | FollowUp
  | ReplyEvent
  | FailureEvent
  | {
      kind: "delivered" /** The orchestrator is about to read this thread's reply. */;
      thread: string;
    }
  | { kind: "edit"; agent: string }
  | { kind: "shell"; agent: string; command: string };

export interface Delegation {
  kind: "delegation";
  /** Any text that the adapter can give again for each follow-up and reply of this subagent. */
  thread: string;
  agent: string;
  prompt: string;
  /** The caller, if it is a subagent. */
  caller?: string;
  /** A model or effort that the caller asks for in place of the agent's own. */
  override?: string;
  /** The client hides the prompt, so `prompt` only says so. This tells the caller how to give one that can be checked. */
  unreadable?: string;
}

export interface FollowUp {
  kind: "follow-up";
  thread: string;
  prompt: string;
  caller?: string;
  unreadable?: string;
}

export interface ReplyEvent {
  kind: "reply";
  thread: string;
  /** Used only if the thread's delegation is not in the archive. */
  agent: string;
  text: string;
  model?: string;
  effort?: string;
  /** All that the thread has used so far. */
  tokens?: Tokens;
  /** The client cannot send this reply back to its writer. */
  final?: boolean;
  /** The reply is about to be delivered, and comes again once it was: check it, and archive it only if it goes back. */
  preview?: boolean;
  /** The agent stopped to wait for a job of its own, and will speak again. */
  waiting?: boolean;
}

export interface FailureEvent {
  kind: "failure";
  thread: string;
  reason: string;
  model?: string;
  tokens?: Tokens;
}

export interface HookCall {
  /** The client's ID of the user's conversation. */
  conversation: string;
  /** The folder that the agent of this event works in. */
  cwd: string;
  event: HookEvent;
}

export interface HookAnswer {
  /** Deny the call, send the reply back or continue the turn, for this reason. */
  refuse?: string;
  /** Deliver this prompt in place of the caller's. */
  prompt?: string;
  /** Tell the orchestrator this. */
  context?: string;
  /** Tell the user this. */
  warning?: string;
}

/** A client's side of `four-powers hook <client>`, which `tools/clients/<client>/hook.ts` exports as `adapter`. */
export interface HookAdapter {
  /** Gives none for a payload that is of no interest, or from another client. */
  read(payload: Record<string, unknown>): Promise<HookCall[]>;
  /** What to print as JSON, if anything. */
  write(answer: HookAnswer, payload: Record<string, unknown>): object | undefined;
}
