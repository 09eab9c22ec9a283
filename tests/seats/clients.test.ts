import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { panel } from "../committee/script.ts";
import { debate } from "../room/script.ts";
import { FILES, stage } from "../support/seats.ts";

const ROOM = ["room", "Bun?", "--max-turns", "3"];

/** Beside the stand-in for Claude Code, a "codex" that only leaves a trace of having been started. */
async function withTwoClients(script, files = FILES) {
  const place = await stage(script, files);
  writeFileSync(join(place.bin, "codex"), `#!/bin/sh\ntouch '${place.path("codex-ran")}'\n`, { mode: 0o755 });
  return place;
}

test("of two installed clients neither is guessed, but the host or a named one is used alone", async () => {
  const place = await withTwoClients(debate());
  const refusal = { exitCode: 2, stderr: expect.stringContaining("--client claude or --client codex") };
  expect(await place.kit(...ROOM)).toMatchObject(refusal);
  expect(await place.run("four-powers", ROOM, { env: { CLAUDECODE: "1", CODEX_THREAD_ID: "t" } })).toMatchObject(
    refusal,
  );
  expect(place.started()).toEqual([]);
  expect((await place.run("four-powers", ROOM, { env: { CLAUDECODE: "1" } })).exitCode).toBe(0);
  expect((await place.kit(...ROOM, "--client", "claude")).exitCode).toBe(0);
  expect((await place.kit("room", "--resume", "--max-turns", "4")).exitCode).toBe(0);
  expect(place.exists("codex-ran")).toBe(false);
});

test("a seat's client is the user's to name, is shown before approval, and gets no model that it rejects", async () => {
  const agent = "---\nname: dba\ndescription: Indexes.\nmodel: sonnet\nclient: codex\n---\nCheck them.";
  const place = await withTwoClients(panel(), { ...FILES, "dba.md": agent });
  const shown = async (members) =>
    (await place.kit("committee", "src", "--client", "claude", "--members", members)).stdout;
  expect(await shown("dba.md,security")).toContain("1. dba (claude, sonnet)");
  expect(await shown("dba.md@codex,security")).toMatch(/1\. dba \(codex\).*--members \.\/dba.md@codex,security --yes/s);
  expect(place.exists("codex-ran")).toBe(false);
});

test.each([[ROOM], [["committee", "src"]]])("in a sandbox, %j says so before it starts anything", async (args) => {
  const place = await withTwoClients(debate());
  const { exitCode, stderr } = await place.run("four-powers", args, {
    env: { CODEX_SANDBOX_NETWORK_DISABLED: "1", CODEX_SANDBOX: "seatbelt" },
  });
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(/^The codex sandbox denies the network.*with the user's approval\.$/);
  expect([place.started(), place.entries(), place.exists("codex-ran")]).toEqual([[], [], false]);
});
