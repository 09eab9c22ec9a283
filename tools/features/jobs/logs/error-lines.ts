import { UsageError } from "../../../platform/errors.ts";

/** Tells which lines of a log are errors. */
export interface Matcher {
  /** Names the pattern, so that a new one reads the log from its start. */
  key: string;
  /** Finds candidates in a block of raw text, which is many times quicker than testing each line. */
  sieves: RegExp[];
  /** Where the error is in a line, or -1. */
  find(line: string): number;
}

/** What follows the colon in a metric such as `error: 0.003`. A message may start with a count, as in `error: 2 tests`. */
const METRIC = String.raw`\s*(?:[-+(\[]*(?:\d*\.\d|\d+(?:e[-+]?\d+)?\s*(?:$|[%,;|)\]])|0\b)|(?:None|none|null|false|N/A)\s*(?:$|[,;|]))`;
/** What launchers and loggers put before a line: `[rank0]: `, `3: `, a time. */
const START = String.raw`^(?:\[[^\]]{0,80}\]:?|\d[\d:.,TZ/+-]{0,40}(?=\s)|E(?=\s)|\([^)]{0,60}pid=\d[^)]{0,40}\)|┌|\s){0,12}`;
const LEVEL = "(?:error|fatal|critical|panic)";

/** How loggers lay out a line of the level ERROR or worse. */
const LOG_LEVELS = [
  // After the time, and perhaps a thread or a logger's name: Python, Log4j, Logback, Spring, zap, env_logger.
  /\d:\d\d:\d\d\S*(?:\s+(?:\[[^\]]{0,80}\]|[-|]|(?<=[-|] )(?!INFO|DEBUG|WARN)[\w.]+ +[-|])){0,4}\s+(?:ERROR|CRITICAL|ERR)\s+(?:- |-- |\| |\d+ --- |[A-Za-z[(])/,
  // Before the time or the thread: vLLM, Django, Cassandra.
  new RegExp(
    String.raw`${START}(?:ERROR|CRITICAL) +(?:\[?\d{2,4}[-/:]\d\d[-/: ]|\[[A-Za-z][^\]]{2,80}\] \w)`,
  ),
  // In brackets or with a colon: spdlog, nginx, sbt, Serilog, logrus, Ruby, java.util.logging.
  new RegExp(String.raw`${START}\[(?:error|critical|fatal) *\](?!:?${METRIC}) *\S`),
  /\d:\d\d:\d\d\S* (?:ERR|FTL)\]|^(?:ERRO|FATA)\[\d|\] +ERROR -- |^SEVERE: /,
  // glog, and PyTorch's form of it. TensorFlow complains in this way at each healthy start.
  new RegExp(String.raw`${START}\[?[EF]\d{3,4} \d\d:\d\d:\d(?!.*Unable to register cu)`),
  // JSON and logfmt.
  new RegExp(
    String.raw`${START}\{[^{]*"(?:level|levelname|severity|lvl|log\.level)": ?(?:"${LEVEL}"|[56]0,"time")`,
    "i",
  ),
  new RegExp(String.raw`${START}(?:\w+=(?:"[^"]*"|\S*) ){0,4}(?:level|lvl)="?${LEVEL}"? \w+=`, "i"),
];

/** How MPI, NCCL, the C library, R and common simulation codes say that they give up. */
const HPC_CRASHES = [
  /\*\*\* An error occurred in |called MPI_Abort|Watchdog caught collective operation timeout/,
  /(?:Process|Program) received signal|Caught signal (?:4|6|7|8|11)\b|[Ee]rror termination/,
  /double free or corruption|stack smashing detected|GPUassert: |amrex::Abort/,
  /ERROR on proc \d|VERY BAD NEWS|I REFUSE TO CONTINUE|\[ABORT\]|\): error #\d+: /,
  new RegExp(
    String.raw`${START}Error in (?:routine +\w+ \(|\x60[^\x60]{1,200}\x60:(?!${METRIC})|.{1,200}\) :\s*$)`,
  ),
];

const CRASHES = [
  /Traceback \(most recent call last\)|Exception in thread|Unhandled [Ee]xception|Execution halted/,
  new RegExp(
    String.raw`${START}(?:Uncaught )?[\w.$]{0,120}(?:Error|Exception)(?: \[\w+\])?:(?!:|${METRIC})`,
  ),
  new RegExp(
    String.raw`${START}(?:[\w.$]{1,120}\.\w{1,60}(?:Error|Exception)|(?:Memory|Assertion)Error)\s*$`,
  ),
  new RegExp(
    String.raw`(?:${START}|[\w)]: )(?:fatal error|error|fatal)(?:\[\w+\]| [A-Z]+\d+)?:(?!${METRIC})`,
  ),
  new RegExp(
    String.raw`\b(?:ERROR|CRITICAL)(?::(?!${METRIC})|\s*\])|\bFATAL\b|Fatal (?:Python )?[Ee]rror`,
  ),
  /^\S{1,300}: (?:(?:line )?\d+|can't open file .{1,300}): (?:.{1,300} )?(?:not found|No such file or directory|Permission denied)$/,
  /Segmentation fault|core dumped|Bus error|Illegal instruction|Floating point exception(?! trapping)|Abort trap/,
  /(?:^|\d +)(?:Killed|Aborted)(?::|\s*$|\s{2})|(?:[Kk]illed by|exited on) signal|(?<!handlers? for )\bSIG(?:SEGV|ABRT|BUS|ILL)\b(?! handler)/,
  /\b[Oo]ut [Oo]f [Mm]emory\b|oom[-_]kill|OOMKilled|No space left on device|Disk quota exceeded/,
  /panicked at|^panic: |terminate called|[Aa]ssertion\b.{0,300}\bfailed|: runtime error: |command not found|error while loading shared|symbol lookup error/,
  /\b(?:CUDA|HIP|NCCL|cuDNN) (?:error|failure)\b(?!s?: (?:no error|0))|MPI_ABORT|BAD TERMINATION/,
  /forrtl: severe|Fortran runtime error|ERROR STOP|PETSC ERROR|^Error in .{1,200} : /,
  /\*\*\* .{0,200}(?:CANCELLED AT|Error \d+\b(?! \(ignored)| Stop\.)|^npm (?:ERR!|error)|^CMake Error|ninja: build stopped/,
  /(?<!\b0 )\bFAILED\b(?!\s*[:=]?\s*0\b)|^\s*(?:--- )?FAIL\b(?!:?\s*0\b)|\b[1-9]\d* failed(?:[;(]|, \d| in | [|(]|\s*$)/,
  /(?:loss|residual)\w{0,20}["']?(?:\s*[:=]\s*| is | +)(?:tensor\()?[-+]?nan\b|\bnan (?:loss|detected)\b(?![:=]? ?(?:0|false|no)\b)/i,
  /(?<!(?:best|min)[\w ]{0,12})loss["']?(?:\s*[:=]\s*| is )[-+]?inf\b/i,
  ...LOG_LEVELS,
  ...HPC_CRASHES,
];
/** A test's name may hold any of those words. */
const PASSED =
  /\.\.\. ok\s*$|\b(?:PASSED|XFAIL|SKIPPED)\b(?![:=]|.*\bFAILED)|^\s*(?:✓|✔|ok \d|--- PASS)|\b(?:[Nn]o|0) NaN/;
/**
 * Each of the crashes above holds one of these. They are grouped by length, because the engine then skips ahead by that
 * length: these passes take a fraction of the time of one that mixes them.
 */
const SIEVES = [
  /ERR[O!\] \t"]|FATA|FTL\]|CRIT|ABOR|SIG[SABI]|FAIL|BAD |CANC|SEVE|REFU|PANI/g,
  /[EF]\d{3}(?=\d? \d\d:)/g,
  /ceived(?= signal)|Caught|Watchd|orrupt|mashin|GPUass|[_:]Abort|"time"(?<=[56]0,"time")/g,
  /xception|raceback|n halted|on signa|f [Mm]emory|No space|No such |n denied|sk quota|erminate|ot found|d stoppe|on fault|e dumped|oom[-_]kill/g,
  /Illega|severe|[Kk]illed|[Ff]atal[^\w\r\n]|Abort[e ]|panic[k:" ]| Stop\.|ritica/g,
  /rror(?![=\w]|: -?\d*\.\d)|fail(?<!\b0 fail)/g,
  /nan\b|inf\b/gi,
];

/** Errors come in floods of one kind, so the last pattern that matched is tried first. */
let latest = CRASHES[0] as RegExp;

export const DEFAULT_MATCHER: Matcher = {
  key: "",
  sieves: SIEVES,
  find(line) {
    for (const crash of [latest, ...CRASHES]) {
      const at = line.search(crash);
      if (at < 0) continue;
      latest = crash;
      return PASSED.test(line) ? -1 : at;
    }
    return -1;
  },
};

/** The user's own pattern in place of the default. An empty one matches nothing. */
export async function matcherFor(source: string | undefined): Promise<Matcher> {
  if (source === undefined) return DEFAULT_MATCHER;
  if (source === "") return { key: "none", sieves: [], find: () => -1 };

  // With this, a pattern such as (a+)+b falls back to an engine that takes linear time, and cannot hang the wait.
  (await import("node:v8")).setFlagsFromString(
    "--enable-experimental-regexp-engine-on-excessive-backtracks",
  );
  const pattern = compile(source);
  return { key: `/${source}/`, sieves: [/[^\r\n]/g], find: (line) => line.search(pattern) };
}

function compile(source: string): RegExp {
  const refuse = (cause: string): never => {
    throw new UsageError(
      `--error-regex ${cause}. Write a JavaScript pattern, such as '(?i)diverged|loss: nan'.`,
    );
  };
  if (/\[:[a-z]+:\]/.test(source)) refuse("has a POSIX class, where \\d, \\s or \\w is needed");

  let pattern: RegExp;

  try {
    pattern = source.startsWith("(?i)") ? new RegExp(source.slice(4), "i") : new RegExp(source);
  } catch (error) {
    return refuse(`is not valid (${(error as Error).message})`);
  }

  return pattern.test("") && pattern.test("a") ? refuse("matches every line") : pattern;
}
