import { CLIENTS, type Client } from "../../../core/protocol/names.ts";
import type { Driver } from "../../../core/protocol/seat.ts";
import { UsageError } from "../../../platform/errors.ts";
import { findProgram } from "../../../platform/programs.ts";

export type Drivers = Map<Client, Driver>;

export async function loadDrivers(): Promise<Drivers> {
  const load = async (name: Client) =>
    [name, (await import(`../../../clients/${name}/seat.ts`)).driver as Driver] as const;
  return new Map(await Promise.all(CLIENTS.map(load)));
}

export function clientNamed(name: string): Client {
  const client = CLIENTS.find((known) => known === name.trim().toLowerCase());
  if (client) return client;
  throw new UsageError(`"${name}" is not a client. Choose from: ${CLIENTS.join(", ")}.`);
}

/** The client that started this command, or else the only one. It never guesses, since that would pick a vendor. */
export function defaultClient(drivers: Drivers): Client {
  const where = (test: (driver: Driver) => unknown): Client[] =>
    [...drivers].filter(([, driver]) => test(driver)).map(([name]) => name);
  const hosts = where((driver) => driver.isHost());
  const [only, ...others] = hosts.length > 0 ? hosts : where(({ program }) => findProgram(program));
  if (!only) throw new UsageError("No agent client is on PATH. Install Claude Code, Codex or OpenCode, and log in.");
  if (others.length === 0) return only;
  const choices = [only, ...others].map((name) => `--client ${name}`).join(" or ");
  throw new UsageError(`More than one client could run this. Say which may see the project: ${choices}.`);
}

/** The driver of a client that can run here and now. */
export function readyDriver(drivers: Drivers, client: Client): Driver {
  const driver = drivers.get(client);
  if (driver && findProgram(driver.program)) return driver;
  throw new UsageError(`"${client}" is not on PATH. Install it and log in, or name another client with --client.`);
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
