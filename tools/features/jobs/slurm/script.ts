import { statSync } from "node:fs";
import { join } from "node:path";
import type { RunMachine } from "../../../core/protocol/run.ts";
import { listFolder, readText } from "../../../platform/files.ts";
import { oneLine, shellQuote } from "../../../platform/text.ts";
import { GPU_QUERY, MACHINE_VARIABLES } from "../provenance/machine.ts";
import { isoTime } from "./query.ts";
import type { SlurmTask, SlurmTasks } from "./tasks.ts";

/** What the batch script of a run has noted about itself. */
export interface OwnRecords {
  /** Changes when a task starts or ends. */
  stamp(): number | undefined;
  read(): SlurmTasks;
  /** The indexes that were submitted. */
  expected: string[];
}

/** Each task keeps a note here, named by its index. It holds the result once the controller has forgotten it. */
export const NOTES_FOLDER = "tasks";

/** The batch script round a command. It needs only bash, since a compute node may have no Node. */
export function batchScript(
  dir: string,
  command: string[],
  directives: string[],
  passTerm: boolean,
): string {
  return `#!/bin/bash
${directives.join("\n")}
export FOUR_POWERS_RUN=${shellQuote(dir)}
fp_note="$FOUR_POWERS_RUN/${NOTES_FOLDER}/\${SLURM_ARRAY_TASK_ID:-job}"
fp_start="$(uname -n) $(date +%s) \${SLURM_RESTART_COUNT:-0}"
fp_write() { echo "$*" >"$fp_note.tmp" && mv -f "$fp_note.tmp" "$fp_note"; }
fp_write "$fp_start"
{
  echo "cpu=$(sed -n 's/^model name[^:]*: //p' /proc/cpuinfo | head -n 1 | grep . || uname -m)"
  echo "cores=$(OMP_NUM_THREADS= nproc)"
  echo "load=$(cut -d ' ' -f 1 /proc/loadavg)"
  fp_gpus=$(timeout 10 nvidia-smi ${GPU_QUERY.join(" ")}) && echo "$fp_gpus" | sed 's/^/gpu=/'
  for fp_name in ${MACHINE_VARIABLES.join(" ")}; do
    fp_value=$(printenv "$fp_name") && echo "$fp_name=$fp_value"
  done
} >"$fp_note.machine" 2>/dev/null </dev/null
fp_stopped=no
# Slurm sends TERM to every process, but a signal that --signal=B: asks for only to this script.
trap 'fp_woken=yes; fp_stopped=yes${passTerm ? '; kill -s TERM "$fp_job"' : ""}' TERM
for fp_signal in HUP INT USR1 USR2 URG XCPU; do
  trap "fp_woken=yes; kill -s $fp_signal \\"\\$fp_job\\"" "$fp_signal"
done
(trap - INT QUIT; exec -- ${command.map(shellQuote).join(" ")}) &
fp_job=$!
while :; do
  fp_woken=no
  wait "$fp_job"
  fp_last=$?
  # 127 after a signal means that the wait before this one had the job's status already.
  if [ "$fp_last" != 127 ] || [ -z "$fp_status" ]; then fp_status=$fp_last; fi
  [ "$fp_woken" = yes ] || break
done
fp_write "$fp_start $(date +%s) $fp_status $fp_stopped"
exit "$fp_status"
`;
}

/** What the batch script noted about the node that ran it. Of an array, this is the first task's. */
export function nodeMachine(dir: string): RunMachine | undefined {
  const folder = join(dir, NOTES_FOLDER);
  const file = listFolder(folder).find((name) => name.endsWith(".machine"));
  if (!file) return undefined;

  const lines = readText(join(folder, file))?.split("\n") ?? [];
  const values = (key: string): string[] =>
    lines
      .filter((line) => line.startsWith(`${key}=`))
      .map((line) => oneLine(line.slice(key.length + 1), 200));

  return {
    cpu: values("cpu")[0] ?? "",
    cores: Number(values("cores")[0] ?? 0),
    load: Number(values("load")[0] ?? 0),
    gpus: values("gpu").length > 0 ? values("gpu") : undefined,
    variables: Object.fromEntries(
      MACHINE_VARIABLES.flatMap((name) => values(name).map((value) => [name, value])),
    ),
  };
}

/** `logOf` names a task's log, if the run chose it. */
export function ownRecords(
  dir: string,
  expected: string[],
  logOf: (index: string) => string[] | undefined,
): OwnRecords {
  const folder = join(dir, NOTES_FOLDER);
  const read = (name: string): [string, SlurmTask] => {
    const index = name === "job" ? "" : name;
    const [host, start, restarts, end, status, stopped] =
      readText(join(folder, name))?.trim().split(" ") ?? [];
    // A job that Slurm stopped may tidy up and exit with 0, which is no success.
    const state = stopped !== "no" ? "UNKNOWN" : status === "0" ? "COMPLETED" : "FAILED";
    const times = { started: isoTime(start), ended: isoTime(end) };
    const logs = logOf(index);
    const task = {
      state,
      host,
      status: Number(status ?? 0),
      signal: undefined,
      restarts: Number(restarts) || 0,
    };
    return [index, { ...task, ...times, ...(logs && { logs }) }];
  };

  const names = (): string[] => listFolder(folder).filter((name) => /^(?:job|\d+)$/.test(name));
  return {
    expected,
    stamp: () => statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? 0,
    read: () => Object.fromEntries(names().map(read)),
  };
}
