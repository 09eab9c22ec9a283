import type { Project } from "../../platform/project.ts";
import type { Tokens } from "./entry.ts";
import type { Tier } from "./models.ts";

/**
 * What `tools/clients/<client>/seat.ts` exports as `driver`. A driver only translates. Deadlines, retries, the budget,
 * the validation of answers and the ending of processes belong to `tools/features/discussions/seats`.
 */
export interface Driver {
  /** The client's command. */
  program: string;
  /** How to log in, in whole sentences. */
  login: string;
  /** False if the client prints nothing while its model writes. Silence then proves nothing, so it has no idle deadline. */
  streams: boolean;
  /** Whether this command was started from that client's shell. */
  isHost(): boolean;
  /** What that client's sandbox denies to this command, if no seat could work under it: "the network", say. */
  sandboxDenies?(): string | undefined;
  /** The way out of that client's sandbox, if this command is in one that lets only some requests through. */
  sandboxAdvice?(): string | undefined;
  /** Reads the user's and the project's settings for that client. It starts no client and runs nothing that they name. */
  readSetup(project: Project): Promise<SeatSetup>;
}

/** What a client's settings mean for a seat. */
export interface SeatSetup {
  /** What they forbid reading. These rules bind the seats of every client. */
  denied: PathRules[];
  /** Whether they forbid any part of the web. */
  limitsWeb: boolean;
  /** The model that the user has chosen in that client, if any. */
  model(tier: Tier): string | undefined;
  /** For a client that serves many vendors: whether this model is from the one that the user works with. */
  isOwnProvider?(model: string): boolean;
  /** Why no seat with this model may start. */
  obstacle(model: string | undefined): SeatObstacle | undefined;
  /** Begins a conversation. It may start a process at once, so that the first answer does not wait for it. */
  open(spec: SeatSpec, launch: Launch): SeatConversation;
}

/** The lines of one `.gitignore` at the top of the disk. What they match may not be read. */
export type PathRules = string[];

/** `permitted` is as much of the web as the user's own settings allow. `asked` is all that no setting denies. */
export type WebAccess = "off" | "permitted" | "asked";

export interface SeatObstacle {
  problem: string;
  fix: string;
}

export interface SeatSpec {
  /** Short standing rules. Personas and materials come in the first prompt. */
  system: string;
  /** Absent: the client's own default. */
  model?: string;
  effort?: string;
  /** `read` may read and search the project and `handouts`. No seat may write. */
  tools: "none" | "read";
  web: WebAccess;
  /** The JSON Schema of every answer. It is strict: each key is required, and no other is allowed. */
  schema: Record<string, unknown>;
  /** The top of the project, where processes start. */
  root: string;
  /** A folder outside the project with files for this seat alone. */
  handouts: string;
  /** What the seat may not read, as gitignore patterns from `root`. */
  hidden: string[];
  /** What the user's settings forbid besides. */
  denied: PathRules[];
  /** An empty folder for the driver's own files. It is removed with the seat. */
  scratch: string;
  /** Dollars, for a client that can stop itself in the middle of an answer. */
  maxCost: number;
}

export interface SeatConversation {
  /** Sends one prompt, never two at once. It resolves also when the model fails, since a failure can cost money. */
  ask(prompt: string, onRetry: (retry: ProviderRetry) => void): Promise<SeatReply>;
  /** What the requests of a prompt have used, while no reply has reported that. */
  unreported(): SeatUsage;
}

export interface ProviderError {
  /** The client's own words for what went wrong. */
  message: string;
  /** The HTTP status, if the client gave one. */
  status?: number;
}

/** A request that failed, and that the client means to send again by itself. */
export interface ProviderRetry extends ProviderError {
  /** How many times it has failed. */
  attempt: number;
  waitMs?: number;
}

export interface SeatReply extends SeatUsage {
  /** The answer as a value, or as JSON text. It need not fit the schema. Absent if the model gave none. */
  answer?: unknown;
  error?: ProviderError;
  /** The model that answered, if the client says. */
  model?: string;
}

export interface SeatUsage {
  /** Of this prompt alone, never a running total. */
  tokens?: Tokens;
  /** Dollars for this prompt alone. Absent if the client does not know. */
  cost?: number;
}

/** Starts the driver's program in `root`, with `env` on top of our own environment. The seat ends what is left. */
export type Launch = (args: string[], env?: NodeJS.ProcessEnv) => ClientProcess;

export interface ClientProcess {
  write(text: string): void;
  /** Closes its input. */
  end(): void;
  /** The next line of its output that is a JSON object, or undefined once it has ended. */
  next<Event>(): Promise<Event | undefined>;
  /** Hears each line of its error output. One for which `take` gives true stays out of `exitReport`. */
  takeErrorLines(take: (line: string) => boolean): void;
  /** Waits for its end, and says how it ended, with the last of its error output. */
  exitReport(): Promise<string>;
}

/** Files that hold credentials, at any depth. No seat may read them. */
export const CREDENTIAL_FILES = [
  ".env",
  ".env.*",
  "*.env",
  ".envrc",
  ".dev.vars",
  ".Renviron",
  ".netrc",
  ".npmrc",
  ".pypirc",
  ".pgpass",
  ".git-credentials",
  ".mcp.json",
  "settings.local.json",
  "*.pem",
  "*.key",
  "*.p12",
  "*.pfx",
  "*.jks",
  "*.keystore",
  "*.tfstate",
  "*.tfstate.backup",
  "*.tfvars",
  "id_rsa*",
  "id_ecdsa*",
  "id_ed25519*",
  "credentials.json",
  ".credentials.json",
  "service-account*.json",
  "secrets.json",
  "secrets.toml",
  "secrets.yaml",
  "secrets.yml",
  ".ssh",
  ".aws",
  ".gnupg",
  ".kube",
  ".git",
];
