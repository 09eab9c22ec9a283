import { CLIENTS, type Client } from "../../../core/protocol/names.ts";
import type { Driver } from "../../../core/protocol/seat.ts";
import { UsageError } from "../../../platform/errors.ts";
import { findProgram } from "../../../platform/programs.ts";

/** The clients that have seats. The command line hands them in, since a feature knows no client. */
export type DriverLoaders = Partial<Record<Client, () => Promise<{ driver: Driver }>>>;
export type Drivers = Map<Client, Driver>;

export { clientNamed } from "../../../core/protocol/names.ts";

export async function loadDrivers(loaders: DriverLoaders): Promise<Drivers> {
  const drivers: Drivers = new Map();
  for (const client of CLIENTS) {
    const loaded = await loaders[client]?.();
    if (loaded) drivers.set(client, loaded.driver);
  }
  return drivers;
}

/** The client that started this command, or else the only one. It never guesses, since that would pick a vendor. */
export function defaultClient(drivers: Drivers): Client {
  if (process.env.COPILOT_CLI) throw noSeats("Copilot CLI", drivers);

  const hosts = hostClients(drivers);
  const installed = [...drivers].flatMap(([name, { program }]) =>
    findProgram(program) ? name : [],
  );
  const [only, ...others] = hosts.length > 0 ? hosts : installed;
  if (!only)
    throw new UsageError(
      "No agent client is on PATH. Install Claude Code, Codex or OpenCode, and log in.",
    );
  if (others.length === 0) return only;

  const choices = [only, ...others].map((name) => `--client ${name}`).join(" or ");
  throw new UsageError(
    `More than one client could run this. Say which may see the project: ${choices}.`,
  );
}

/** The clients from whose shell this command was started. There are two where one client has started another. */
export function hostClients(drivers: Drivers): Client[] {
  return [...drivers].flatMap(([name, driver]) => (driver.isHost() ? name : []));
}

/** The driver of a client that can run here and now. */
export function readyDriver(drivers: Drivers, client: Client): Driver {
  const driver = drivers.get(client);
  if (!driver) throw noSeats(`"${client}"`, drivers);
  if (findProgram(driver.program)) return driver;

  throw new UsageError(
    `"${client}" is not on PATH. Install it and log in, or name another client with --client.`,
  );
}

export function refuseSandbox(drivers: Drivers): void {
  for (const [name, driver] of drivers) {
    const denied = driver.sandboxDenies?.();
    if (!denied) continue;
    throw new UsageError(
      `The ${name} sandbox denies ${denied}, which the seats need. Run this command outside the sandbox, with the user's approval.`,
    );
  }
}

function noSeats(client: string, drivers: Drivers): UsageError {
  const others = [...drivers.keys()].join(", ");
  return new UsageError(
    `${client} has no seats for a debate or a panel. These clients have them: ${others}. Ask the user which of those may see the project, and name it with --client.`,
  );
}
