import { cpSync, existsSync, lstatSync, lutimesSync } from "node:fs";
import { basename, join, parse, posix } from "node:path";
import { ifPresent, readText, relativePath } from "../../platform/files.ts";
import { listSome } from "../../platform/text.ts";
import { readRange, withFile } from "../jobs/logs/lines.ts";
import { sideFolder } from "./folders.ts";
import type { ComparisonPlan } from "./plan.ts";
import { rowsOf, SIDES, wordsOf } from "./request.ts";
import { findInTree, staysInside } from "./tree.ts";

const BUILD_FILE =
  /^(?:(?:GNU)?makefile|CMakeLists\.txt|meson\.build|Cargo\.toml|setup\.py|.*\.mk)$/i;
const BUILD_SCRIPT = /\.(?:sh|bash|py)$/;
const HARNESS_NAME = /bench|harness/i;
const BUILD_PRODUCT = /\.(?:o|obj|a|so|dylib|dll|exe|mod|class|jar)$/;
/** By its name, and not a source file such as cache.c. */
const CACHE_FILE = /(?<!__py)cache(?:[^.]*|.*\.(?:json|txt|bin|dat|db|sqlite|pkl|npy|npz))$/i;
const HOUR_MS = 3_600_000;

/** Makes the two copies ready to be built and run alike. `changed` differ between them. Returns the notes to report. */
export function alignHarness(plan: ComparisonPlan, changed: string[]): string[] {
  const { request, copies } = plan;
  const [baseline, candidate] = [sideFolder(copies, "baseline"), sideFolder(copies, "candidate")];
  const rows = rowsOf(request);
  const commands = rows.flatMap((row) => [row.baseline, row.candidate, row.check]);
  const setups = rows.map((row) => row.setup);
  const executed = pathsIn(plan, commands);
  const inSetup = pathsIn(plan, setups);
  const named = [...executed, ...inSetup];

  // `./bench` is usually built from bench.c.
  const programs = rows
    .flatMap((row) => wordsOf(row.candidate))
    .filter((word) => word.includes("/"));
  const isNamed = (path: string): boolean =>
    named.includes(path) || programs.some((program) => basename(program) === parse(path).name);

  const added = changed.filter(
    (path) => isFile(join(candidate, path)) && !existsSync(join(baseline, path)),
  );
  const lent = added.filter(
    (path) => isNamed(path) && !isCompiled(join(candidate, path)) && staysInside(baseline, path),
  );

  for (const path of lent) cpSync(join(candidate, path), join(baseline, path));

  for (const side of SIDES) outdateProducts(sideFolder(copies, side), executed, added);

  // A script that is the only change is the code under test, and so is a source file that a build names.
  const isDriver = (path: string): boolean => changed.length > 1 && executed.includes(path);
  const isBuild = (path: string): boolean =>
    (request.setup !== undefined && BUILD_FILE.test(basename(path))) ||
    (inSetup.includes(path) && BUILD_SCRIPT.test(path));
  const isHarness = (path: string): boolean =>
    HARNESS_NAME.test(path) || isDriver(path) || isBuild(path);
  const isPrebuilt = (path: string): boolean => isCompiled(join(candidate, path));
  const isAdded = new Set(added);

  // Both sides are given the scripts of workspace/, which git may still list as changed.
  const differs = (path: string): boolean =>
    readText(join(baseline, path)) !== readText(join(candidate, path));
  const differing = changed.filter(
    (path) =>
      isHarness(path) &&
      !isAdded.has(path) &&
      !isPrebuilt(path) &&
      (!isFile(join(candidate, path)) || differs(path)),
  );
  const caches = added.filter((path) => CACHE_FILE.test(path) && !lent.includes(path));
  const prebuilt =
    request.setup === undefined && request.against === undefined ? executed.filter(isPrebuilt) : [];

  return [
    noteOn(
      differing,
      "The harness or its build differs between the sides",
      "Check that both do the same work.",
    ),
    noteOn(lent, "The baseline lacked part of the harness", "It was given the candidate's."),
    noteOn(
      prebuilt,
      "A compiled program was not rebuilt, and may be stale",
      "Build it with --setup.",
    ),
    noteOn(
      caches,
      "Only the candidate starts with what looks like a cache",
      "If it is one, remove it.",
    ),
  ].flat();
}

/** The words of shell lines, as paths from the top of a side. */
function pathsIn({ subfolder }: ComparisonPlan, lines: (string | undefined)[]): string[] {
  const paths = lines.flatMap(wordsOf).map((word) => posix.join(subfolder, word));
  return [...new Set(paths)];
}

/**
 * A copy's file times follow the order of copying, so `make` could take a program that was left in the worktree for up
 * to date. Whatever may be a product of the build is therefore made older than what it may be built from.
 */
function outdateProducts(copy: string, executed: string[], added: string[]): void {
  const isAdded = new Set(added);

  for (const file of findInTree(copy, (entry) => entry.isFile())) {
    const path = relativePath(copy, file);
    const hours =
      executed.includes(path) || BUILD_PRODUCT.test(path) ? 2 : isAdded.has(path) ? 1 : 0;
    const time = new Date(Date.now() - hours * HOUR_MS);
    if (hours > 0) lutimesSync(file, time, time);
  }
}

function noteOn(paths: string[], finding: string, advice: string): string[] {
  return paths.length > 0 ? [`${finding}: ${listSome(paths)}. ${advice}`] : [];
}

function isFile(path: string): boolean {
  return ifPresent(() => lstatSync(path).isFile()) ?? false;
}

/** By the first bytes of an ELF, Mach-O or Windows program. */
function isCompiled(file: string): boolean {
  if (!isFile(file)) return false;

  const start = withFile(file, (fd) => readRange(fd, 0, 4).toString("hex")) ?? "";
  return /^(?:7f454c46|cffaedfe|cafebabe|4d5a9000)/.test(start);
}
