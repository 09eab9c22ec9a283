import { readFileSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { join } from "node:path";
import { build, type Plugin } from "esbuild";
import { relativePath, sha256 } from "../platform/files.ts";
import { COMMON, ROOT } from "./options.ts";
import type { BundlePlan } from "./plan.ts";
import { vendorFile } from "./vendor.ts";

const STRICT = '"use strict";';
/** Node keeps compiled code between runs. An old Node lacks the call, and must go on until it is refused by name. */
const COMPILE_CACHE = 'require("node:module").enableCompileCache?.();';

/** Our own code, unminified, with each source file in exactly one bundle. */
export async function buildOwnCode(commands: string[], plan: BundlePlan): Promise<void> {
  const { sources, shared, bundleOf } = plan;
  const read = (file: string): string => readFileSync(join(ROOT, file), "utf8");
  const core = sources.filter((file) => file.startsWith("tools/core/")).map(read);
  const define = {
    KIT_VERSION: JSON.stringify(JSON.parse(read("package.json")).version),
    FOLD_DIGEST: JSON.stringify(sha256(core.join())),
  };
  const options = { ...COMMON, define, plugins: [linkBundles(plan)] };

  const entryPoints = commands.map((file) => {
    const isCommand = read(file).startsWith("#!");
    return build({
      ...options,
      entryPoints: [file],
      banner: { js: isCommand ? `${STRICT}\n${COMPILE_CACHE}` : "" },
    });
  });

  const folders = [...new Set([...shared.keys()].map(bundleOf))].map((bundle) => {
    const files = [...shared.keys()].filter((file) => bundleOf(file) === bundle);
    const table = files.map((file) => `  "${file}": () => require("export:${file}"),`);
    const stdin = { contents: ["module.exports = {", ...table, "};"].join("\n"), resolveDir: ROOT };
    return build({
      ...options,
      stdin,
      banner: { js: STRICT },
      outdir: undefined,
      outfile: join(COMMON.outdir, bundle),
    });
  });

  await Promise.all([...entryPoints, ...folders]);
}

/** A bundle imports each outside module in one place. Otherwise esbuild numbers the imports, and every diff is noise. */
function linkBundles({ shared, bundleOf }: BundlePlan): Plugin {
  const reexport = (path: string): string => {
    if (isBuiltin(path))
      return `export { ${Object.keys(createRequire(import.meta.url)(path))} } from "${path}";`;
    return `export const { ${shared.get(path)} } = require("./${bundleOf(path)}")["${path}"]();`;
  };

  // A plain object, since a module's namespace costs a getter for each name at every start.
  const expose = (path: string): string =>
    `import { ${shared.get(path)} } from "./${path}"; module.exports = { ${shared.get(path)} };`;

  return {
    name: "link-bundles",
    setup(builder) {
      builder.onResolve({ filter: /./ }, ({ path, importer, resolveDir, namespace, kind }) => {
        if (kind === "entry-point" || namespace === "export") return undefined;
        if (namespace === "import") return { path, external: true };
        if (path.startsWith("export:"))
          return { path: path.slice("export:".length), namespace: "export" };
        if (isBuiltin(path))
          return kind === "dynamic-import" ? undefined : { path, namespace: "import" };
        if (path.startsWith("four-powers:"))
          return { path: `./lib-${path.split(":")[1]}.cjs`, external: true };
        if (!path.startsWith(".")) return { path: `./${vendorFile(path)}.cjs`, external: true };

        const file = relativePath(ROOT, join(resolveDir, path));
        const isOwn = bundleOf(file) === bundleOf(relativePath(ROOT, importer));
        return isOwn ? undefined : { path: file, namespace: "import" };
      });
      builder.onLoad({ filter: /./, namespace: "import" }, ({ path }) => ({
        contents: reexport(path),
      }));
      builder.onLoad({ filter: /./, namespace: "export" }, ({ path }) => ({
        contents: expose(path),
        resolveDir: ROOT,
      }));
    },
  };
}
