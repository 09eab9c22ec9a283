import { errorCode } from "./errors.ts";

/**
 * Runs `work` while other processes wait for `<path>.lock`. A holder that stalls for ten seconds loses the lock, so
 * this serves work that is safe to repeat, never sequence numbers.
 */
export async function withLock<T>(path: string, work: () => T | Promise<T>): Promise<T> {
  const { lock } = await import("proper-lockfile");
  const options = { realpath: false, stale: 10_000, onCompromised: () => {} };
  const retries = { retries: 600, minTimeout: 10, maxTimeout: 100, randomize: true };

  // The library retries after any error, so a read-only folder would hold the command for a minute.
  const release = await lock(path, options)
    .catch((error: unknown) =>
      errorCode(error) === "ELOCKED" ? lock(path, { ...options, retries }) : Promise.reject(error),
    )
    .catch((error: unknown) => {
      if (errorCode(error) !== "ELOCKED") throw error;
      throw new Error(
        `Another process has held ${path}.lock for a minute. Let it finish, then try again.`,
      );
    });

  try {
    return await work();
  } finally {
    await release().catch(() => {});
  }
}
