import { askAccounting, askQueue, type SlurmAnswer } from "./query.ts";
import { isOver, type SlurmTasks } from "./tasks.ts";

/** The latest that Slurm has said about one job. */
export interface SlurmNews {
  /** Why there is none. */
  problem?: string;
  /** Slurm's commands are not installed here. */
  absent?: boolean;
  queue?: SlurmTasks;
  accounting?: SlurmTasks;
  /** Accounting exists and did not answer, so it may know more later. */
  incomplete?: boolean;
}

/** Speaks to one cluster for all the jobs of a command. */
export interface Controller {
  track(id: string): void;
  forget(id: string): void;
  /** Waits for the first answer. After that it gives the latest at once, and asks again when that is due. */
  news(id: string): Promise<SlurmNews>;
  /** Something has happened that makes an early question worth its cost. */
  hurry(): void;
  /** Whether the answer to such a question is on its way. */
  hurrying(): boolean;
}

export interface Slurm {
  controller(cluster?: string): Controller;
  close(): void;
}

/** Slurm's manual asks programs to keep calls to the minimum. */
const PACE = { firstMs: 1000, idleMs: 60_000, burst: 8, sustainedMs: 30_000 };

export function openSlurm(timeoutMs: number): Slurm {
  const controllers = new Map<string | undefined, Controller>();
  const closing = new AbortController();
  return {
    controller(cluster) {
      const ask = (ids: string[]): Promise<Map<string, SlurmNews>> =>
        gather(ids, cluster, timeoutMs, closing.signal);
      const controller = controllers.get(cluster) ?? pacedController(ask);
      controllers.set(cluster, controller);
      return controller;
    },
    close: () => closing.abort(),
  };
}

/** The gap between questions doubles up to a minute. Early ones draw on a small allowance that refills slowly. */
export function pacedController(
  ask: (ids: string[]) => Promise<Map<string, SlurmNews>>,
  now = (): number => performance.now(),
): Controller {
  const ids = new Set<string>();
  let latest: Map<string, SlurmNews> | undefined;
  let pending: Promise<void> | undefined;
  let [due, gap, spentUntil] = [0, PACE.firstMs, Number.NEGATIVE_INFINITY];
  let [hurried, answered] = [0, 0];
  const allowedAt = (): number => spentUntil - (PACE.burst - 1) * PACE.sustainedMs;
  const refresh = async (): Promise<void> => {
    const covers = hurried;
    spentUntil = Math.max(spentUntil, now()) + PACE.sustainedMs;
    latest = await ask([...ids]);
    due = now() + (covers === hurried ? gap : 0);
    gap = Math.min(gap * 2, PACE.idleMs);
    [answered, pending] = [covers, undefined];
  };

  return {
    track: (id) => void ids.add(id),
    forget: (id) => void ids.delete(id),
    async news(id) {
      if (now() >= Math.max(due, allowedAt())) pending ??= refresh();
      if (!latest) await pending;
      return latest?.get(id) ?? { problem: "it has not been asked yet" };
    },
    hurry() {
      hurried++;
      due = Math.min(due, now() + PACE.firstMs / 4);
      gap = PACE.firstMs;
    },
    hurrying: () => hurried > answered && (pending !== undefined || allowedAt() <= now()),
  };
}

async function gather(
  ids: string[],
  cluster: string | undefined,
  timeoutMs: number,
  cancel: AbortSignal,
): Promise<Map<string, SlurmNews>> {
  const queue = await askQueue({ ids, cluster, timeoutMs, cancel });
  if (queue.problem !== undefined) return new Map(ids.map((id) => [id, queue]));

  // The controller may have forgotten a whole job, or the early tasks of an array.
  const patchy = ids.filter(
    (id) => !queue.jobs.get(id)?.[""] && Object.values(queue.jobs.get(id) ?? {}).every(isOver),
  );
  const past: SlurmAnswer =
    patchy.length > 0
      ? await askAccounting({ ids: patchy, cluster, timeoutMs, cancel })
      : { jobs: new Map() };
  const history = (id: string): SlurmNews =>
    past.problem === undefined
      ? { accounting: past.jobs.get(id) }
      : { incomplete: !past.absent && patchy.includes(id) };

  return new Map(ids.map((id) => [id, { queue: queue.jobs.get(id), ...history(id) }]));
}
