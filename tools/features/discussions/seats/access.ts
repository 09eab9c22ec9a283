import { statSync } from "node:fs";
import { join, parse } from "node:path";
import type { Client } from "../../../core/protocol/names.ts";
import {
  CREDENTIAL_FILES,
  type PathRules,
  type SeatSetup,
  type WebAccess,
} from "../../../core/protocol/seat.ts";
import { explain, UsageError } from "../../../platform/errors.ts";
import { ifPresent, isInside, realPath, relativePath } from "../../../platform/files.ts";
import type { Project } from "../../../platform/project.ts";
import { type Drivers, hostClients } from "./clients.ts";
import { ANY_FILE, deniedMatcher, matcher, type PathTest } from "./hidden.ts";

/** The skills pre-approve only the commands that begin with this flag, so whatever it refuses needs the user's approval. */
export const PRE_APPROVED = "--pre-approved";

type Setups = Map<Client, SeatSetup | UsageError>;

/** Reads each client's settings. Those that cannot be read stop only the seats that depend on them. */
export async function readSetups(drivers: Drivers, project: Project): Promise<Setups> {
  const setups: Setups = new Map();
  for (const [client, driver] of drivers) {
    const unreadable = (error: unknown): UsageError =>
      new UsageError(
        `The settings of ${client} bind the seats, and cannot be read. ${explain(error)}`,
      );
    setups.set(client, await driver.readSetup(project).catch(unreadable));
  }
  return setups;
}

export function needsApproval(what: string): UsageError {
  return new UsageError(
    `${what} is never pre-approved. If the user asked for it, run the command without ${PRE_APPROVED}, so that they can approve it.`,
  );
}

/** How far the seats of one run may reach: which files, which vendor, and how much of the web. */
export class SeatAccess {
  /** The deny rules of every client. A file that the user keeps from one vendor is not meant for the next. */
  readonly denied: PathRules[];
  private readonly hosts: Client[];
  private readonly matchesDenied: PathTest;
  readonly root: string;
  private readonly setups: Setups;
  private readonly client: Client;
  readonly preApproved: boolean;

  constructor(
    root: string,
    setups: Setups,
    drivers: Drivers,
    client: Client,
    preApproved: boolean,
  ) {
    this.root = root;
    this.setups = setups;
    this.client = client;
    this.preApproved = preApproved;

    this.hosts = hostClients(drivers);

    const inUse = [...this.hosts, client].flatMap((name) => this.setup(name)?.denied ?? []);
    const all = [...setups.values()].flatMap((setup) =>
      setup instanceof UsageError ? [] : setup.denied,
    );
    // To shut one client out of the whole project says nothing about the others.
    this.denied = all.filter((rules) => inUse.includes(rules) || !this.coversProject(rules));
    this.matchesDenied = deniedMatcher(this.denied);
  }

  /** The settings of a client that may have seats in this run. */
  admit(client: Client): SeatSetup {
    const setup = this.setup(client) as SeatSetup;
    if (this.preApproved && !this.isUsersOwn(client))
      throw needsApproval(`Showing the project to ${client}`);
    if (setup.denied.every((rules) => this.denied.includes(rules))) return setup;

    throw new UsageError(
      `The settings of ${client} forbid it to read this project. Give that seat another client.`,
    );
  }

  /** One client's rules for the web cannot be put to another, so a seat there gets all of it or none. */
  web(client: Client, wanted: WebAccess): WebAccess {
    const others = this.hosts.filter((host) => host !== client);
    if (others.some((host) => this.setup(host)?.limitsWeb)) return "off";
    return wanted === "permitted" && others.length > 0 ? "off" : wanted;
  }

  isDenied(path: string): boolean {
    const ending = ifPresent(() => statSync(path).isDirectory()) ? "/" : "";
    return [path, realPath(path)].some((spelling) => this.matchesDenied(spelling + ending));
  }

  /** For a file or folder that the command itself would read and hand to a seat. */
  requireReadable(path: string): void {
    if (this.isDenied(path))
      throw new UsageError(
        `The user's or the project's settings deny reading ${path}, so no seat may see it.`,
      );
    if ([path, realPath(path)].some((spelling) => this.isCredential(spelling)))
      throw new UsageError(
        `${path} may hold credentials, so no seat may read it. Use a copy without them, under another name.`,
      );
    if (this.preApproved && !isInside(this.root, realPath(path)))
      throw needsApproval(`Reading ${path}, which is outside the project,`);
  }

  private isCredential(path: string): boolean {
    const top = isInside(this.root, path) ? this.root : parse(path).root;
    return matcher(CREDENTIAL_FILES)(relativePath(top, path));
  }

  private setup(client: Client): SeatSetup | undefined {
    const setup = this.setups.get(client);
    if (setup instanceof UsageError) throw setup;
    return setup;
  }

  private isUsersOwn(client: Client): boolean {
    if (process.env.COPILOT_CLI) return false;
    return this.hosts.length > 0 ? this.hosts.includes(client) : client === this.client;
  }

  private coversProject(rules: PathRules): boolean {
    return deniedMatcher([rules])(join(this.root, ANY_FILE));
  }
}
