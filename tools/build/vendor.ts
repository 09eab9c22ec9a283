import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build, type Plugin } from "esbuild";
import * as valibot from "valibot";
import { COMMON, DIST, ROOT } from "./options.ts";
import type { BundlePlan } from "./plan.ts";

/** To an importer, a library's default export is the whole of its module.exports. */
const UNWRAP_DEFAULT =
  'if (typeof module.exports.default === "function") module.exports = module.exports.default;';

/** Valibot is made to be shipped in part. This keeps the functions that the source calls, a fifth of the whole. */
function usedPartOfValibot(sources: string[]): Plugin {
  const code = sources.map((file) => readFileSync(join(ROOT, file), "utf8")).join();
  const used = Object.keys(valibot).filter((name) => new RegExp(`\\bv\\.${name}\\b`).test(code));

  return {
    name: "used-part-of-valibot",
    setup(builder) {
      builder.onResolve({ filter: /^valibot$/ }, ({ path, kind }) =>
        kind === "entry-point" ? { path, namespace: "used" } : undefined,
      );
      builder.onLoad({ filter: /./, namespace: "used" }, () => ({
        contents: `export { ${used} } from "valibot";`,
        resolveDir: ROOT,
      }));
    },
  };
}

/** Each library is one minified file, which only the commands that use it read. Their licences go with them. */
export async function buildVendor({ libraries, sources }: BundlePlan): Promise<void> {
  const { metafile } = await build({
    ...COMMON,
    entryPoints: libraries.map((library) => ({ in: library, out: vendorFile(library) })),
    plugins: [usedPartOfValibot(sources)],
    minify: true,
    footer: { js: UNWRAP_DEFAULT },
  });

  writeFileSync(join(DIST, "vendor/LICENSES.txt"), licenceNotices(Object.keys(metafile.inputs)));
}

export function vendorFile(library: string): string {
  return `vendor/${library.replace(/^@(\w+)\/(?:\1-)?/, "$1-").replaceAll("/", "-")}`;
}

function licenceNotices(inputs: string[]): string {
  const folders = new Set(
    inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []),
  );
  const packagesByText = new Map<string, string[]>();

  for (const folder of [".", ...[...folders].sort()]) {
    const read = (file: string): string => readFileSync(join(ROOT, folder, file), "utf8");
    const { name, license } = JSON.parse(read("package.json"));
    const file = readdirSync(join(ROOT, folder)).find((entry) => /^licen[cs]e/i.test(entry));
    const text = file ? read(file).replaceAll("\r\n", "\n").trim() : `Licence: ${license}`;
    packagesByText.getOrInsert(text, []).push(name);
  }

  return [...packagesByText]
    .map(([text, names]) => `== ${names.join(", ")} ==\n\n${text}\n`)
    .join("\n");
}
