import { readFileSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { basename, join } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { relativePath, sha256 } from "../platform/files.ts";
import { COMMON, ROOT } from "./options.ts";
import { vendorFile } from "./vendor.ts";

export interface Imports {
  /** Every source file that a command can reach. */
  sources: string[];
  /** The names exported by each source file that another folder imports. */
  shared: Map<string, string[]>;
  libraries: string[];
}

/** Node 22 and later keep compiled code between runs. */
const COMPILE_CACHE = 'require("node:module").enableCompileCache?.();';

export async function readImports(commands: string[]): Promise<Imports> {
  const dryRun = { ...COMMON, write: false, external: ["four-powers:*"], packages: "external" } satisfies BuildOptions;
  const { inputs } = (await build({ ...dryRun, entryPoints: commands })).metafile;
  const edges = Object.entries(inputs).flatMap(([from, { imports }]) => imports.map((to) => ({ from, ...to })));

  const crossing = edges.filter(({ from, path, external }) => !external && bundleOf(from) !== bundleOf(path));
  const entryPoints = [...new Set(crossing.map(({ path }) => path))].sort();
  const { outputs } = (await build({ ...dryRun, entryPoints, format: "esm", external: ["*"] })).metafile;

  const libraries = edges.flatMap(({ path, external }) => (external && !path.includes(":") ? path : []));
  return {
    sources: Object.keys(inputs).sort(),
    shared: new Map(Object.values(outputs).map(({ entryPoint = "", exports }) => [entryPoint, exports])),
    libraries: [...new Set(libraries)].sort(),
  };
}

/**
 * One readable file for each folder of the source, so each rule ships once and a hook reads only the folders that it
 * uses. A file for each module, or one for all, would each add about 20 ms to every hook.
 */
export async function buildOwnCode(commands: string[], { sources, shared }: Imports): Promise<void> {
  const read = (file: string): string => readFileSync(join(ROOT, file), "utf8");
  const core = sources.filter((file) => file.startsWith("tools/core/")).map(read);
  const define = {
    KIT_VERSION: JSON.stringify(JSON.parse(read("package.json")).version),
    FOLD_DIGEST: JSON.stringify(sha256(core.join())),
  };
  const options = { ...COMMON, define, plugins: [linkBundles(shared)] };

  const entryPoints = commands.map((file) => {
    const isCommand = read(file).startsWith("#!");
    return build({ ...options, entryPoints: [file], banner: { js: isCommand ? COMPILE_CACHE : "" } });
  });

  const folders = [...new Set([...shared.keys()].map(bundleOf))].map((bundle) => {
    const files = [...shared.keys()].filter((file) => bundleOf(file) === bundle);
    const table = files.map((file) => `  "${file}": () => require("./${file}"),`);
    const stdin = { contents: ["module.exports = {", ...table, "};"].join("\n"), resolveDir: ROOT };
    return build({ ...options, stdin, outdir: undefined, outfile: join(COMMON.outdir, bundle) });
  });

  await Promise.all([...entryPoints, ...folders]);
}

/** `tools/core/gates/fold.ts` ships in `lib-core-gates.cjs`. */
function bundleOf(file: string): string {
  if (file.startsWith("tools/cli/bin/")) return `${basename(file, ".ts")}.cjs`;

  const folders = file.split("/").slice(1, -1);
  return `lib-${folders.slice(0, 2).join("-")}.cjs`;
}

/** A bundle imports each outside module in one place. Otherwise esbuild numbers the imports, and every diff is noise. */
function linkBundles(shared: Imports["shared"]): Plugin {
  const reexport = (path: string): string => {
    if (isBuiltin(path)) return `export { ${Object.keys(createRequire(import.meta.url)(path))} } from "${path}";`;
    return `export const { ${shared.get(path)} } = require("./${bundleOf(path)}")["${path}"]();`;
  };

  return {
    name: "link-bundles",
    setup(builder) {
      builder.onResolve({ filter: /./ }, ({ path, importer, resolveDir, namespace, kind }) => {
        if (kind === "entry-point" || (kind === "require-call" && namespace !== "import")) return undefined;
        if (namespace === "import") return { path, external: true };
        if (isBuiltin(path)) return kind === "dynamic-import" ? undefined : { path, namespace: "import" };
        if (path.startsWith("four-powers:")) return { path: `./lib-${path.split(":")[1]}.cjs`, external: true };
        if (!path.startsWith(".")) return { path: `./${vendorFile(path)}.cjs`, external: true };

        const file = relativePath(ROOT, join(resolveDir, path));
        const isOwn = bundleOf(file) === bundleOf(relativePath(ROOT, importer));
        return isOwn ? undefined : { path: file, namespace: "import" };
      });
      builder.onLoad({ filter: /./, namespace: "import" }, ({ path }) => ({ contents: reexport(path) }));
    },
  };
}
