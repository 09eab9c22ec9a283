import { basename } from "node:path";
import { type BuildOptions, build, type Metafile } from "esbuild";
import { COMMON } from "./options.ts";

export interface BundlePlan {
  /** Every source file that a command can reach. */
  sources: string[];
  /** The name of the bundle that ships a source file. */
  bundleOf(file: string): string;
  /** The names exported by each source file that another bundle imports. */
  shared: Map<string, string[]>;
  libraries: string[];
}

/** What runs most often. Each bundle holds these files and all that they import, less what an earlier bundle has. */
const FREQUENT = {
  "lib-start-up.cjs": [
    "cli/program",
    "core/protocol/settings-schema",
    "core/protocol/settings",
    "platform/findings",
    "platform/project",
  ],
  "lib-ledger.cjs": [
    "core/gates/context",
    "core/protocol/reply",
    "core/protocol/agent-names",
    "platform/git",
  ],
  "lib-hook.cjs": ["cli/hook", "clients/claude/hook", "features/hooks/reply"],
  "lib-state-file.cjs": ["cli/check-project-state", "features/state/check"],
  "lib-log-event.cjs": ["cli/log-event"],
  "lib-task-views.cjs": [
    "core/gates/view",
    "core/records/age",
    "core/archive/secrets",
    "features/records/run-news",
  ],
  "lib-status.cjs": ["cli/four-powers", "cli/commands/status"],
  "lib-briefing.cjs": ["features/hooks/briefing", "features/hooks/reminders"],
  "lib-delegation.cjs": ["features/hooks/prompt", "features/hooks/prepare"],
  "lib-review.cjs": ["features/hooks/review", "core/records/write"],
  "lib-run-news.cjs": ["features/jobs/evidence", "features/jobs/describe-runs"],
  "lib-task-story.cjs": ["features/report/story"],
};

/**
 * Apart from those, each folder is one: `tools/features/jobs/` ships in `lib-features-jobs.cjs`. A file
 * for each module, or one for all, would each add about 20 ms to every hook.
 */
export async function planBundles(commands: string[]): Promise<BundlePlan> {
  const dryRun = {
    ...COMMON,
    write: false,
    external: ["four-powers:*"],
    packages: "external",
  } satisfies BuildOptions;
  const { inputs } = (await build({ ...dryRun, entryPoints: commands })).metafile;
  const imports = Object.entries(inputs).flatMap(([from, input]) =>
    input.imports.map((to) => ({ from, ...to })),
  );

  const frequent = Object.entries(FREQUENT).map(([name, roots]) => ({
    name,
    files: withStaticImports(roots, inputs),
  }));
  const bundleOf = (file: string): string => {
    if (commands.includes(file)) return `${basename(file, ".ts")}.cjs`;

    const folder = file.split("/").slice(1, -1).slice(0, 2).join("-");
    return frequent.find(({ files }) => files.has(file))?.name ?? `lib-${folder}.cjs`;
  };

  const crossing = imports.filter(
    ({ from, path, external }) => !external && bundleOf(from) !== bundleOf(path),
  );
  const entryPoints = [...new Set(crossing.map(({ path }) => path))].sort();
  const { outputs } = (await build({ ...dryRun, entryPoints, format: "esm", external: ["*"] }))
    .metafile;

  const libraries = imports.flatMap(({ path, external }) =>
    external && !path.includes(":") ? path : [],
  );
  return {
    sources: Object.keys(inputs).sort(),
    bundleOf,
    shared: new Map(
      Object.values(outputs).map(({ entryPoint = "", exports }) => [entryPoint, exports]),
    ),
    libraries: [...new Set(libraries)].sort(),
  };
}

function withStaticImports(roots: string[], inputs: Metafile["inputs"]): Set<string> {
  const files = new Set(roots.map((root) => `tools/${root}.ts`));

  // A set's loop also visits what is added during it.
  for (const file of files) {
    for (const { path, kind, external } of inputs[file]?.imports ?? []) {
      if (kind === "import-statement" && !external) files.add(path);
    }
  }

  return files;
}
