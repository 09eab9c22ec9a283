import { basename } from "node:path";
import type { Command } from "commander";
import { SEAT_DRIVERS } from "../clients/registry.ts";
import { PRE_APPROVED } from "../features/discussions/seats/access.ts";
import type { Frontend } from "../features/discussions/seats/discussion.ts";
import { relativePath } from "../platform/files.ts";
import { shellQuote } from "../platform/text.ts";
import { warn } from "./output.ts";

const LAST_RESORT_MS = 5000;

/** The flags that `room` and `committee` share. */
export function seatFlags(command: Command, budget: string): Command {
  return command
    .option(
      "--model <name>",
      "the model of every strong call (default: the one that your client uses here)",
    )
    .option(
      "--client <name>",
      `${Object.keys(SEAT_DRIVERS).join(", ")} (default: the one that runs this, or the only one installed)`,
    )
    .option("--budget <dollars>", `stop with a partial result at this cost (default: ${budget})`)
    .option("--resume [id]", "continue where it stopped (default: the newest)")
    .option(
      PRE_APPROVED,
      "refuse what needs the user's approval: --web, another vendor, a file outside the project",
    )
    .option("--json", "print the result as JSON");
}

/** Turns a signal, or the loss of whoever reads the output, into an orderly end, so that no seat spends on unseen. */
export function createFrontend(name: string, preApproved = false, silent = false): Frontend {
  const ending = new AbortController();
  const end = (cause: string) => (): void => {
    ending.abort(new Error(cause));
    // A wait for a lock or for gh does not watch the signal. Exiting still ends every client.
    setTimeout(() => process.exit(1), LAST_RESORT_MS).unref();
  };

  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, end("Interrupted."));

  for (const stream of [process.stdout, process.stderr])
    stream.on("error", end("The output was closed."));

  const command = `${spelling()} ${name}${preApproved ? ` ${PRE_APPROVED}` : ""}`;
  return {
    signal: ending.signal,
    tell: silent ? () => {} : warn,
    command,
    preApproved,
    drivers: SEAT_DRIVERS,
  };
}

/** The command that takes up a debate or a panel which stopped short. */
export function continuation(
  { command }: Frontend,
  { thread, outcome }: { thread: string; outcome: string },
): string {
  return `To continue: ${command} --resume ${thread}${outcome === "budget" ? " --budget <dollars>" : ""}`;
}

function spelling(): string {
  const script = process.argv[1] ?? "";
  if (basename(script) === "four-powers") return "four-powers";
  const near = relativePath(process.cwd(), script);
  return `node ${shellQuote(near.length < script.length ? near : script)}`;
}
