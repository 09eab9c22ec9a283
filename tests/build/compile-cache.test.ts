import { globSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { repository } from "../support/scratch.ts";

test("Node keeps the compiled code, and a damaged copy of it changes nothing", async () => {
  const repo = repository();
  const { stdout } = await repo.kit("status");

  const cached = globSync(`${repo.env.TMPDIR}/node-compile-cache/*/*`);
  expect(cached.length).toBeGreaterThan(0);
  for (const file of cached) writeFileSync(file, readFileSync(file).fill(0xff, 200));

  expect(await repo.kit("status")).toMatchObject({ exitCode: 0, stdout, stderr: "" });
});
