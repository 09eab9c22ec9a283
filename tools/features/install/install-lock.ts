import { rmdirSync, unlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { ifPresent, listFolder } from "../../platform/files.ts";
import { withLock } from "../../platform/lock.ts";
import { isAlive, viewProcess } from "../jobs/process.ts";

/** One run at a time. The holder leaves its pid beside the lock, so nobody waits for a run that was killed. */
export async function withInstallLock<T>(lock: string, work: () => Promise<T>): Promise<T> {
  for (const name of listFolder(dirname(lock))) {
    const [, stem, pid] = /^(.*)\.(\d+)\.pid$/.exec(name) ?? [];
    if (stem !== basename(lock) || isAlive(await viewProcess(Number(pid)))) continue;
    // Of several that find it, only one can remove the file, and only that one frees the lock.
    ifPresent(() => {
      unlinkSync(join(dirname(lock), name));
      rmdirSync(`${lock}.lock`);
    });
  }

  const holder = `${lock}.${process.pid}.pid`;
  return withLock(lock, () => {
    writeFileSync(holder, "");
    return work().finally(() => unlinkSync(holder));
  });
}
