import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeOnce } from "../../../platform/files.ts";
import type { Job } from "../job.ts";
import { loadMemory } from "../memory.ts";
import type { Slurm } from "../slurm/controller.ts";
import { followSlurm } from "../slurm/follow.ts";
import { ownRecords } from "../slurm/script.ts";
import { slurmLog } from "../slurm/submit.ts";
import { arrayIndexes } from "../slurm/tasks.ts";
import { FILES, type Run, seenFile } from "./folder.ts";
import { localStatus, recorded } from "./liveness.ts";

/** A run, as something to wait for. */
export function runJob(run: Run, slurm: Slurm): Job {
  const { dir, local } = run;
  const memoryFile = seenFile(run, "json");
  const common = {
    name: run.id,
    memoryFile,
    memory: loadMemory(memoryFile),
    logs: run.slurm?.ownOutput || run.slurm?.array ? [] : [join(dir, FILES.log)],
    progress: join(dir, FILES.progress),
    endFile: join(dir, FILES.end),
    markRead(): void {
      mkdirSync(dirname(memoryFile), { recursive: true });
      writeOnce(seenFile(run, "read"), "");
    },
  };
  if (local) return { ...common, look: () => localStatus(run, local) };

  const { id, cluster, array, ownOutput } = run.slurm as NonNullable<Run["slurm"]>;
  const end = recorded(run);
  if (end) {
    const logs = (end.ending?.logs ?? []).filter((path) => existsSync(path));
    return { ...common, look: async () => ({ ...end, logs }) };
  }

  const own = ownRecords(dir, array ? arrayIndexes(array) : [""], (index) =>
    ownOutput ? undefined : [slurmLog(dir, index)],
  );
  return { ...common, ...followSlurm({ id }, slurm.controller(cluster), common.memory, own) };
}
