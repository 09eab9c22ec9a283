import { UsageError } from "./errors.ts";

export const OLDEST_NODE = 26;

/** An older Node would fail halfway through a step, with a message that names no cause. */
export function requireSupportedNode(): void {
  if (Number.parseInt(process.versions.node, 10) >= OLDEST_NODE) return;

  throw new UsageError(
    `The kit needs Node ${OLDEST_NODE} or later, and ${process.execPath} is ${process.versions.node}. Put a newer one first on PATH.`,
  );
}
