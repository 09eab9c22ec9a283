import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type BuildOptions, build, type ImportKind, type Plugin } from "esbuild";
import { readText, sha256 } from "../platform/files.ts";
import { licenceNotices } from "./licences.ts";
import { pageModule } from "./page.ts";
import { shippedFiles } from "./shipped.ts";

/** Libraries that cost start-up time. Each is a file of its own, read only by the commands that import it. */
const CHUNKS = [
  "commander",
  "proper-lockfile",
  "execa",
  "gray-matter",
  "markdown-it",
  "jsonc-parser",
  "smol-toml",
  "picomatch",
  "@secretlint/core",
  "@secretlint/secretlint-rule-preset-recommend",
];
/** What the commands in bin/ launch. */
const PROGRAMS = ["four-powers", "hook", "log-event", "check-project-state"];
const KIT = "four-powers:kit";
const PAGE = "four-powers:page";

const root = join(import.meta.dirname, "../..");
const dist = join(root, "dist");
const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const foldSource = ["fold", "verdicts", "task", "checkpoint", "ledger"].map((name) =>
  readText(join(root, `tools/core/gates/${name}.ts`)),
);
const chunkName = (library: string): string => `lib-${library.replace(/^.*[/:]/, "")}`;

const common = {
  absWorkingDir: root,
  outdir: dist,
  outExtension: { ".js": ".cjs" },
  bundle: true,
  minify: true,
  metafile: true,
  platform: "node",
  target: "node20",
  format: "cjs",
  mainFields: ["module", "main"],
  // import() becomes require(), which spares every command the start-up of Node's ES module loader.
  supported: { "dynamic-import": false },
  legalComments: "none",
  logLevel: "warning",
} satisfies BuildOptions;

const useChunks: Plugin = {
  name: "chunks",
  setup(builder) {
    const filter = new RegExp(`^(${[...CHUNKS, KIT, PAGE].join("|")})$`);
    builder.onResolve({ filter }, ({ path }) => ({ path: `./${chunkName(path)}.cjs`, external: true }));
  },
};

const trimLibraries: Plugin = {
  name: "trim-libraries",
  setup(builder) {
    const replace = (filter: RegExp, library: string, contents: string, only?: ImportKind): void => {
      builder.onResolve({ filter }, ({ importer, path, kind }) =>
        importer.slice(root.length).includes(library) && kind === (only ?? kind)
          ? { path, namespace: library }
          : undefined,
      );
      builder.onLoad({ filter, namespace: library }, () => ({ contents }));
    };
    // It loads the network modules, for a kind of subcommand that the kit does not have.
    replace(/^node:child_process$/, "commander", "");
    // A fifth of the whole kit, which the scanner loads only to open .p12 files. The kit scans text.
    replace(/^\.\/index-[\w-]+\.js$/, "secretlint-rule-preset", "", "dynamic-import");
    // It is always on, and its time grows with the square of the number of files scanned.
    replace(/^@secretlint\/profiler$/, "secretlint", "export const secretLintProfiler = { mark() {} };");
  },
};

rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
const builds = await Promise.all([
  build({
    ...common,
    entryPoints: CHUNKS.map((library) => ({ in: library, out: chunkName(library) })),
    plugins: [trimLibraries],
    // To an importer, a chunk's default export is the whole of its module.exports.
    footer: { js: 'if (typeof module.exports.default === "function") module.exports = module.exports.default;' },
  }),
  build({
    ...common,
    entryPoints: [
      ...readdirSync(join(root, "tools/cli/bin")).map((file) => ({
        in: `tools/cli/bin/${file}`,
        out: file.slice(0, -3),
      })),
      ...PROGRAMS.map((program) => ({ in: `tools/cli/${program}.ts`, out: chunkName(program) })),
    ],
    plugins: [useChunks],
    define: { KIT_VERSION: JSON.stringify(version), FOLD_DIGEST: JSON.stringify(sha256(foldSource.join())) },
  }),
]);
writeFileSync(join(dist, `${chunkName(KIT)}.cjs`), `exports.files = ${JSON.stringify(shippedFiles(root), null, 1)};\n`);
writeFileSync(join(dist, `${chunkName(PAGE)}.cjs`), await pageModule(root));
// The digest that tools/cli/launch.ts looks for.
for (const file of readdirSync(dist).map((name) => join(dist, name)))
  appendFileSync(file, `//${sha256(readFileSync(file)).slice(0, 32)}\n`);
const inputs = builds.flatMap(({ metafile }) => Object.keys(metafile.inputs));
writeFileSync(join(dist, "LICENSES.txt"), licenceNotices(root, inputs));
