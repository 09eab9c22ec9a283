import { chmodSync, cpSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DIST, folder, repository } from "../support/scratch.ts";

const LOG = "workspace/s/agent_log";
const NOTE = ["--session", "workspace/s", "--agent", "orchestrator", "--type", "note", "--from", "-"];
const log = (repo, input, ...more) => repo.run("log-event", [...NOTE, ...more], { input });

/** Runs a built command under this umask. */
function under(umask, repo, [bin, ...args], { kit = DIST, ...options } = {}) {
  const command = [process.execPath, join(kit, `${bin}.cjs`), ...args];
  return repo.exec("/bin/sh", ["-c", `umask ${umask}; exec "$@"`, "sh", ...command], { input: "A note.", ...options });
}

test.each([
  ["", () => {}],
  [", also after git clean", (repo) => repo.git("clean", "-ffdx")],
])("later entries change nothing that --commit has shared%s", async (_, between) => {
  const repo = repository();
  repo.git("branch", "other");
  await log(repo, "Shared.", "--status", "--commit", "Log");
  between(repo);

  expect(await log(repo, "A later prompt.", "--status")).toMatchObject({ exitCode: 0 });
  expect((await repo.kit("verify")).exitCode).toBe(0);
  expect(repo.git("status", "--porcelain")).toBe("");

  repo.git("switch", "-q", "other");
  await log(repo, "On another branch.");
  repo.git("switch", "-q", "main");
  expect(repo.git("status", "--porcelain")).toBe("");

  await log(repo, "Shared again.", "--status", "--commit", "More");
  expect(repo.git("show", `HEAD:${LOG}/index.md`).match(/^\| \[\d+\]/gm)).toHaveLength(4);
  expect(repo.git("show", "HEAD:workspace/s/live_status_s.md")).toContain("Shared again.");
  expect(repo.git("ls-files")).not.toContain("private");
});

test("a commit that is refused leaves the shared index as it was", async () => {
  const repo = repository();
  await log(repo, "Shared.", "--commit", "Log");
  expect((await log(repo, `ghp_${"a1B2c3D4e5".repeat(3)}f6G7h8`, "--commit", "More")).exitCode).toBe(1);
  expect(repo.git("status", "--porcelain")).toBe("");
});

test.each([
  ["022", 0o700],
  ["077", 0o700],
  ["002", 0o770],
  ["007", 0o770],
])("under umask %s an entry and its backup have mode %o", async (umask, mode) => {
  const repo = repository();
  await under(umask, repo, ["log-event", ...NOTE]);
  for (const entry of [`${LOG}/0001`, ".git/four-powers/archive/s/0001"])
    expect(statSync(repo.path(entry)).mode & 0o777).toBe(mode);
});

// Only root can act as two other users.
test.runIf(process.getuid?.() === 0)("two users of one group share a checkout's archive", async () => {
  const repo = repository();
  const kit = folder();
  cpSync(DIST, kit, { recursive: true });
  await repo.exec("chgrp", ["-R", "65534", repo.dir]);
  await repo.exec("chmod", ["-R", "a+rX,g+ws", repo.dir, kit]);
  chmodSync(join(repo.dir, ".."), 0o755);

  const as = (uid, command) => under("002", repo, command, { kit, uid, gid: 65534 });
  for (const uid of [65533, 65534, 65533]) expect(await as(uid, ["log-event", ...NOTE])).toMatchObject({ exitCode: 0 });
  for (const uid of [65533, 65534])
    expect((await as(uid, ["four-powers", "verify"])).stdout).toBe("Checked 3 entries: 0 problems.");
});
