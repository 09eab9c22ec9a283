import { availableParallelism, cpus, loadavg, machine } from "node:os";
import type { RunMachine } from "../../../core/protocol/run.ts";
import { findProgram } from "../../../platform/programs.ts";
import { oneLine } from "../../../platform/text.ts";

/** The only variables that a run records. They decide its threads and devices, and none holds a secret. */
export const MACHINE_VARIABLES = [
  "OMP_NUM_THREADS",
  "OMP_PROC_BIND",
  "OMP_PLACES",
  "MKL_NUM_THREADS",
  "OPENBLAS_NUM_THREADS",
  "BLIS_NUM_THREADS",
  "VECLIB_MAXIMUM_THREADS",
  "NUMEXPR_NUM_THREADS",
  "NUMBA_NUM_THREADS",
  "JULIA_NUM_THREADS",
  "RAYON_NUM_THREADS",
  "GOMAXPROCS",
  "CUDA_VISIBLE_DEVICES",
  "HIP_VISIBLE_DEVICES",
  "ROCR_VISIBLE_DEVICES",
];
export const GPU_QUERY = ["--query-gpu=name", "--format=csv,noheader"];
const GPU_TIMEOUT_MS = 3000;

export async function describeMachine(): Promise<RunMachine> {
  const set = MACHINE_VARIABLES.filter((name) => process.env[name] !== undefined);

  return {
    cpu: oneLine(cpus()[0]?.model ?? machine()),
    cores: availableParallelism(),
    load: Number((loadavg()[0] ?? 0).toFixed(2)),
    gpus: await gpuNames(),
    variables: Object.fromEntries(set.map((name) => [name, oneLine(process.env[name] ?? "", 200)])),
  };
}

/** Such as `AMD EPYC 7763, 64 cores, 2 x NVIDIA A100`. */
export function hardwareText({ cpu, cores, gpus = [] }: RunMachine): string {
  const kinds = [...new Set(gpus)].map(
    (kind) => `${gpus.filter((gpu) => gpu === kind).length} x ${kind}`,
  );
  return [cpu, `${cores} ${cores === 1 ? "core" : "cores"}`, ...kinds].join(", ");
}

export function variableSettings({ variables }: RunMachine): string[] {
  return Object.entries(variables).map(([name, value]) => `${name}=${value}`);
}

async function gpuNames(): Promise<string[] | undefined> {
  if (!findProgram("nvidia-smi")) return undefined;

  const { execa } = await import("execa");
  const options = {
    reject: false,
    stdin: "ignore",
    timeout: GPU_TIMEOUT_MS,
    killSignal: "SIGKILL",
  } as const;
  const { stdout, failed } = await execa("nvidia-smi", GPU_QUERY, options);
  return failed ? undefined : stdout.split("\n").flatMap((name) => oneLine(name, 100) || []);
}
