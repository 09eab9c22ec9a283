import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseExitFile } from "../../tools/features/jobs/ending.ts";
import { DEFAULT_MATCHER } from "../../tools/features/jobs/logs/error-lines.ts";
import { follow, newCursor } from "../../tools/features/jobs/logs/follow.ts";
import { noMatches } from "../../tools/features/jobs/logs/scan.ts";
import { lab } from "./support.ts";

const CRASHES = `Traceback (most recent call last):
 41%|####      | 41/100 [00:04<00:06]Traceback (most recent call last):
[rank3]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB
12: ValueError: 3 columns passed, but the data has 4
ModuleNotFoundError: No module named 'yaml'
AssertionError
TypeError [ERR_INVALID_ARG_TYPE]: The "path" argument must be a string
Error: Cannot find module './solver'
\x1b[1;31merror\x1b[0m[E0308]: mismatched types
solver.c:41:7: error: expected ';' before '}' token
mesh.h:2:10: fatal error: mpi.h: No such file or directory
src/a.ts(3,1): error TS2322: Type 'string' is not assignable
fatal: not a git repository
make[2]: *** [Makefile:12: solver.o] Error 1
make: *** No rule to make target 'all'.  Stop.
ninja: build stopped: interrupted by user.
CMake Error at CMakeLists.txt:4 (find_package):
npm error code ELIFECYCLE
run.sh: line 3:  4242 Segmentation fault      (core dumped) ./solver
run.sh: line 3:  4242 Killed                  python train.py
Killed
Killed: 9
Aborted
Bus error
Illegal instruction
Floating point exception
run.sh: line 2: pyhton: command not found
run.sh: 2: pyhton: not found
run.sh: line 4: ./solver: No such file or directory
run.sh: line 5: ./solver: Permission denied
python3: can't open file '/w/trian.py': [Errno 2] No such file or directory
terminate called after throwing an instance of 'std::bad_alloc'
solver: grid.c:88: step: Assertion \`dt > 0' failed.
==77==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x60
grid.c:9:3: runtime error: signed integer overflow
thread 'main' panicked at src/main.rs:4:5:
panic: index out of range
Exception in thread "main" java.lang.NullPointerException
Fatal Python error: Cannot recover from stack overflow.
FATAL ERROR: Reached heap limit
2026-03-01 10:00:00,120 [ERROR] the worker died
ERROR: LoadError: DimensionMismatch
Error in solve.default(m) : the system is singular
Execution halted
forrtl: severe (174): SIGSEGV
Fortran runtime error: End of file
MPI_ABORT was invoked on rank 2 in communicator MPI_COMM_WORLD
mpirun noticed that process rank 1 with PID 0 on node n1 exited on signal 9
CUDA error 700 at kernel.cu:31
NCCL failure in all_reduce
srun: error: n1: task 0: Exited with exit code 1
slurmstepd: error: Detected 1 oom_kill event in StepId=7.batch.
slurmstepd-n1: error: *** JOB 4 ON n1 CANCELLED AT 2026-01-04T21:40:01 DUE TO TIME LIMIT ***
write: No space left on device
FAILED tests/test_grid.py::test_flux - assert 1 == 2
=========== 2 failed, 40 passed in 3.1s ===========
--- FAIL: TestFlux (0.00s)
step 200 train_loss:nan
{'loss': nan, 'epoch': 0.4}
iter 7 residual = -NaN
2026-03-01 10:00:00,120 - solver.io - ERROR - the worker died
2026-03-01 10:00:00.120 | ERROR    | train:main:9 - the worker died
10:00:00.120 ERROR [main] the worker died
./solver: error while loading shared libraries: libmpi.so.40: cannot open shared object file
./solver: symbol lookup error: ./solver: undefined symbol: dgemm_
make: *** [Makefile:12: check] Error 12
\x1b[1mfatal\x1b(B\x1b[m: bad object
Abort trap: 6
Caught SIGSEGV in rank 2
Fatal error in PMPI_Init
Disk quota exceeded
loss=inf
NaN detected in the velocity field
[rank0]:[E105 10:00:00.123456789 ProcessGroupNCCL.cpp:600] [Rank 0] Watchdog caught collective operation timeout
[E ProcessGroupNCCL.cpp:475] [Rank 3] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9)
E0105 10:00:00.123456 4100 store.cc:88] write refused
F0105 10:00:00.123456 4100 grid.cc:12] dt must be positive
[node1:4100] *** An error occurred in MPI_Recv
[node1:4100] *** Process received signal ***
[node1:4100:0:4100] Caught signal 11 (address not mapped)
Abort(1) on node 2 (rank 2 in comm 0): application called MPI_Abort(MPI_COMM_WORLD, 1) - process 2
     Error in routine  rdiaghg (42):
Error in \`fit_all()\`:
Error in lm.fit(x, y, offset = offset) :
┌ Error: solver diverged
{"level":"error","ts":1.5,"message":"write refused"}
{"time": "10:00", "severity": "CRITICAL", "message": "write refused"}
{"ts":1.5,"level":"critical","msg":"write refused"}
{"level":50,"time":1799098798,"msg":"write refused"}
10:00:00.123 [main] ERROR com.example.Job - write refused
2027-01-05T10:00:00.123Z ERROR 4100 --- [main] c.e.Job : write refused
2027-01-05T10:00:00.123Z\tERROR\tstore/put.go:9\twrite refused
[2027-01-05T10:00:00Z ERROR store] write refused
[2027-01-05 10:00:00.123] [store] [error] write refused
2027/01/05 10:00:00 [error] 41#41: write refused
[10:00:00 ERR] write refused
E, [2027-01-05T10:00:00.123 #41] ERROR -- : write refused
ERRO[0004] write refused
SEVERE: write refused
time=2027-01-05T10:00:00Z level=ERROR msg="write refused"
level=panic ts=1.5 msg="write refused"
ERROR 01-05 10:00:00 [core.py:300] engine is dead
(EngineCore_0 pid=41) ERROR 01-05 10:00:00 [core.py:300] engine is dead
ERROR [main] 2027-01-05 write refused
ERROR on proc 3: Bond atoms 7 9 missing
|  VERY BAD NEWS! internal error in subroutine SGRCON  |
 * [ABORT]
 Error termination via Lnk1e in l502.exe
flux.f90(12): error #6404: This name does not have a type
double free or corruption (out)
GPUassert: invalid device function kernel.cu 31`.split("\n");

const HARMLESS = `max_error=0.0009
0 failed
test_error_path PASSED
tests/test_io.py::test_reports[out of memory] PASSED [ 40%]
test io::reports_fatal_error ... ok
test result: ok. 62 passed; 0 failed; 0 ignored
PASSED: 40 FAILED: 0
40 PASSED, 0 FAILED
# FAIL:  0
Error: 0.0031
error: 1e-9
L2 error: 3.2e-05 (order 2.01)
level 3: error: 0.25, rate: 1.9
MeanAbsoluteError: 0.21
MAX ERROR: 1.2E-07
relative error 0.01, standard error of the mean 0.2
{"error": null, "errors": 0, "failed": 0}
error: None
==9== ERROR SUMMARY: 0 errors from 0 contexts
Warning: NCCL_ASYNC_ERROR_HANDLING is deprecated
CUDA error: no error
cc -Werror -Wfatal-errors -c error.c -o error.o
   Compiling thiserror v1.0.50
Retrying after ConnectionError: attempt 1 failed, waiting
best_val_loss=inf
grad_norm: inf, loss: 2.31
loss: nanogpt-default
nan detected: False
major page faults: 0
using default settings
trapFpe: Floating point exception trapping enabled (FOAM_SIGFPE).
make: *** [Makefile:30: clean] Error 12 (ignored)
Installing SIGSEGV handler
10:00:00 ERROR = 0.002
10:00:00 ERROR 0.002
| N | ERROR | ORDER |
-- Looking for pthread_create - not found
rm: cannot remove 'old.csv': No such file or directory
Killed 3 idle workers
INFO step 10 loss 0.42
{"level":"info","error":0.002,"settings":{"level":"error"}}
INFO settings: {"level": "error"}
{"level":50,"score":3}
time=2027-01-05T10:00:00Z level=INFO msg="set level=error for the store" error=0.1
python train.py --log-level=error seed=1
10:00:00.123 [main] INFO com.example.Job - ERROR rate is 0.01
10:00:00 - INFO - ERROR estimate converged
ERROR 0.002 0.001
ERROR [m]  STEPS
[error] 0.002
Error in L2 norm: 3.2e-05
Error in \`beta\`: 0.02
E0000 00:00:1736.1 41 cuda_dnn.cc:8310] Unable to register cuDNN factory
I0105 10:00:00.123456 4100 store.cc:88] opened
[rank0]:[W105 10:00:00.123456789 ProcessGroupNCCL.cpp:600] Watchdog thread started
┌ Warning: step size is small
critical temperature 2.269
Normal termination of Gaussian`.split("\n");

const place = lab();
const search = (path, cursor, settled = true) => {
  const matches = noMatches();
  follow(place.path(path), cursor, { matcher: DEFAULT_MATCHER, matches, settled, until: Number.POSITIVE_INFINITY });
  return matches.count;
};
const isError = (line) => {
  place.write("one.log", `${line}\n`);
  return search("one.log", newCursor()) === 1;
};

test("the default pattern catches crashes", () => expect(CRASHES.filter((line) => !isError(line))).toEqual([]));
test("the default pattern leaves metrics alone", () => expect(HARMLESS.filter(isError)).toEqual([]));

test("a metric is no error wherever a full buffer cuts it", () => {
  const lines = ["Error: 3.25e-05", "error: -1e-9", "MAX ERROR: [.5, 1]", "error: None", "error: null", "Error: false"];
  const alarms = lines
    .flatMap((line) => [...line].map((_, at) => line.slice(0, at + 1)))
    .filter((start) => {
      place.write("cut.log", start);
      return search("cut.log", newCursor()) > 0;
    });
  expect(alarms).toEqual([]);
});

test("each error line is counted once, however its bytes are split between reads", async () => {
  const line = fc.record({ bad: fc.boolean(), pad: fc.nat(40_000), end: fc.constantFrom("\n", "\r\n", "\r") });
  const property = fc.property(
    fc.array(line, { maxLength: 12 }),
    fc.array(fc.nat(), { maxLength: 8 }),
    (lines, cuts) => {
      const text = lines.map(({ bad, pad, end }) => `${"é".repeat(pad)} ${bad ? "Segmentation fault" : "ok"} …${end}`);
      const bytes = Buffer.from(text.join(""));
      const ends = [...cuts.map((cut) => cut % (bytes.length + 1)), bytes.length].sort((a, b) => a - b);
      place.write("split.log", "");
      let cursor = newCursor();
      let count = 0;
      ends.forEach((end, at) => {
        place.append("split.log", bytes.subarray(ends[at - 1] ?? 0, end));
        count += search("split.log", cursor);
        cursor = JSON.parse(JSON.stringify(cursor));
      });
      expect(count).toBe(lines.filter(({ bad }) => bad).length);
    },
  );
  await fc.assert(property, { seed: 6, numRuns: 150 });
});

test.each([
  ["0\n", 0],
  [" 7\r\n\r\n", 7],
  ["exit=3", 3],
  ["EXIT_CODE: 137", 137],
  ["exited with status 2", 2],
  ['{\n  "exit_code": 0\n}', 0],
  ["-9", -9],
  ["done", null],
  ["0\n1\n", null],
  ["epoch 0", null],
  ["0.5", null],
])("an exit file that holds %j gives the status %s", (content, status) => {
  expect(parseExitFile(content)).toMatchObject({ status, ok: status === 0 });
});
