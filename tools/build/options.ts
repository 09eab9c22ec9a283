import { join } from "node:path";
import type { BuildOptions } from "esbuild";

export const ROOT = join(import.meta.dirname, "../..");
export const DIST = join(ROOT, "dist");

/** What every file of the kit is built with. */
export const COMMON = {
  absWorkingDir: ROOT,
  outdir: DIST,
  // The same code then runs whatever the project's package.json says.
  outExtension: { ".js": ".cjs" },
  bundle: true,
  metafile: true,
  platform: "node",
  target: "node26",
  format: "cjs",
  mainFields: ["module", "main"],
  // import() becomes require(), which spares every command the start-up of Node's ES module loader.
  supported: { "dynamic-import": false },
  legalComments: "none",
  logLevel: "warning",
} satisfies BuildOptions;
