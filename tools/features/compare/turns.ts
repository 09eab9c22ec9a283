import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCode } from "../../platform/errors.ts";

const RETRY_MS = 250;
/** A comparison that was killed holds up the next one for this long. */
const STALE_MS = 20_000;

/** Waits until no other comparison is building or measuring on this machine. Returns the way to end the turn. */
export async function takeTurn(
  signal: AbortSignal,
  onWait: () => void,
): Promise<() => Promise<void>> {
  const { lock } = await import("proper-lockfile");
  const path = join(tmpdir(), `four-powers-turn-${hostname()}-${process.getuid?.() ?? "user"}`);

  for (;;) {
    try {
      const release = await lock(path, {
        realpath: false,
        stale: STALE_MS,
        onCompromised: () => {},
      });
      return () => release().catch(() => {});
    } catch (error) {
      if (errorCode(error) !== "ELOCKED") throw error;
    }

    onWait();
    await sleep(RETRY_MS, undefined, { signal });
  }
}
