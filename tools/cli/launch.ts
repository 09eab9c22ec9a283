import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Script } from "node:vm";

/** V8 compiles a function when it first runs, so now and then a run adds what it used to the cache. */
const refresh = Math.random() < 1 / 16;

const loaded = new Map<string, { exports: unknown }>();

/** Runs one of the bundled programs. Half the time of those that run `often` is compiling, so their code is cached. */
export function launch(program: string, often: boolean): void {
  const { main } = (often ? requireCached : require)(["./lib-", program, ".cjs"].join("")) as { main(): void };
  main();
}

/** Node 20 has no compile cache of its own. V8 rejects data that does not fit it, and then compiles as usual. */
function requireCached(name: string): unknown {
  const home = process.env.XDG_CACHE_HOME || (process.env.HOME && join(process.env.HOME, ".cache"));
  if (!home || !name.startsWith("./lib-")) return require(name);
  const known = loaded.get(name);
  if (known) return known.exports;
  const filename = join(__dirname, name);
  const source = readFileSync(filename, "utf8");
  // Each bundle ends in a digest of its code, which tells whether the cached data belongs to it.
  const stamp = source.slice(-32);
  const cache = join(home, "four-powers", `${process.version}-${process.arch}-${name.slice(2, -4)}`);
  const saved = quietly(() => readFileSync(cache));
  const cachedData = saved?.toString("latin1", 0, 32) === stamp ? saved.subarray(32) : undefined;
  const script = new Script(`(function(module,exports,require,__dirname){${source}\n})`, { filename, cachedData });
  if (script.cachedDataRejected !== false || refresh)
    process.once("exit", () => quietly(() => save(cache, stamp, script)));
  const bundle = { exports: {} };
  loaded.set(name, bundle);
  script.runInThisContext()(bundle, bundle.exports, requireCached, __dirname);
  return bundle.exports;
}

/** V8 does not check the data for damage, so it gets its name only once it is whole on disk. */
function save(cache: string, stamp: string, script: Script): void {
  const temporary = `${cache}.${process.pid}`;
  mkdirSync(dirname(cache), { recursive: true, mode: 0o700 });
  writeFileSync(temporary, stamp);
  writeFileSync(temporary, script.createCachedData(), { flag: "a", flush: true });
  renameSync(temporary, cache);
}

/** A cache that cannot be read or written only costs time. */
function quietly<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch {
    return undefined;
  }
}
