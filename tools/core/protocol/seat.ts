import type { Tokens } from "./entry.ts";

/**
 * What `tools/clients/<client>/seat.ts` exports as `driver`. A driver only translates. Deadlines, retries, the budget,
 * the validation of answers and the ending of processes belong to `tools/seats`.
 */
export interface Driver {
  /** The client's command. */
  program: string;
  /** One sentence that says how to log in. */
  login: string;
  /** False if the client prints nothing while its model writes. Silence then proves nothing, so it has no idle deadline. */
  streams: boolean;
  /** Whether this command was started from that client's shell. */
  isHost(): boolean;
  /** What that client's sandbox denies to this command, if no seat could work under it: "the network", say. */
  sandboxDenies?(): string | undefined;
  /** Begins a conversation. It may start a process at once, so that the first answer does not wait for it. */
  open(spec: SeatSpec, launch: Launch): Conversation;
}

export interface SeatSpec {
  /** Short standing rules. Personas and materials come in the first prompt. */
  system: string;
  /** Absent: the client's own default. */
  model?: string;
  effort?: string;
  /** `read` may read and search the project and `handouts`. `web` may also search and fetch pages. None may write. */
  tools: "none" | "read" | "web";
  /** The JSON Schema of every answer. It is strict: each key is required, and no other is allowed. */
  schema: Record<string, unknown>;
  /** The top of the project, where processes start. */
  root: string;
  /** A folder outside the project with files for this seat alone. */
  handouts: string;
  /** What the seat may not read, as gitignore patterns from `root`. */
  hidden: string[];
  /** An empty folder for the driver's own files. It is removed with the seat. */
  scratch: string;
  /** Dollars, for a client that can stop itself in the middle of an answer. */
  maxCost: number;
}

export interface Conversation {
  /** Sends one prompt, never two at once. It resolves also when the model fails, since a failure can cost money. */
  ask(prompt: string): Promise<SeatReply>;
}

export interface SeatReply {
  /** The answer as a value, or as JSON text. It need not fit the schema. Absent if the model gave none. */
  answer?: unknown;
  /** The client's own words for what went wrong, and the HTTP status if it gave one. */
  error?: { message: string; status?: number };
  /** Of this prompt alone, never a running total. */
  tokens?: Tokens;
  /** Dollars for this prompt alone. Absent if the client does not know. */
  cost?: number;
  /** The model that answered, if the client says. */
  model?: string;
}

/** Starts the driver's program in `root`, with `env` on top of our own environment. The seat ends what is left. */
export type Launch = (args: string[], env?: Record<string, string>) => ClientProcess;

export interface ClientProcess {
  write(text: string): void;
  /** Closes its input. */
  end(): void;
  /** The next line of its output that is a JSON object, or undefined once it has ended. */
  next<Event>(): Promise<Event | undefined>;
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
