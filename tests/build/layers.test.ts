import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CHECKOUT, repository } from "../support/scratch.ts";

const LAYERS = ["cli", "clients/claude", "features/report", "core/gates", "core/archive", "core/protocol", "platform"];

test("the linter refuses each upward import, static or lazy, and no other", async () => {
  const repo = repository({ ".gitignore": "node_modules\n" });
  copyFileSync(join(CHECKOUT, "biome.json"), repo.path("biome.json"));
  const upward = [];
  for (const [level, from] of LAYERS.entries()) {
    for (const [other, to] of LAYERS.entries()) {
      if (level === other) continue;
      const [fromTop, fromFolder] = from.split("/");
      const [toTop, toFolder] = to.split("/");
      const path = fromTop === toTop ? `../${toFolder}` : `${fromFolder ? "../.." : ".."}/${to}`;
      const sources = {
        static: `export { x } from "${path}/x.ts";\n`,
        lazy: `export const x = () => import("${path}/x.ts");\n`,
      };
      for (const [kind, source] of Object.entries(sources)) {
        const file = `tools/${from}/${kind}-${other}.ts`;
        repo.write(file, source);
        if (other < level) upward.push(file);
      }
    }
  }

  const biome = join(CHECKOUT, "node_modules/.bin/biome");
  const { stdout } = await repo.exec(biome, ["lint", "--reporter=github", "--max-diagnostics=none", "tools"]);

  const refused = [...stdout.matchAll(/noRestrictedImports,file=.*?(tools\/[^,]+)/g)].map(([, file]) => file);
  expect(refused.sort()).toEqual(upward.sort());
});
