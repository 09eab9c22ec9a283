import { existsSync, mkdirSync, readdirSync, readlinkSync, rmdirSync, utimesSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { repository } from "../support/scratch.ts";

const SESSION = "workspace/s";
const body = (n) => `Writer ${n}\n${`${n} `.repeat(100_000)}end\n`;
const rowNumbers = (repo) =>
  [...repo.read(`${SESSION}/agent_log/index.md`).matchAll(/^\| \[(\d+)\].*Writer \d+ \|$/gm)].map(([, n]) => Number(n));
const upTo = (count) => Array.from({ length: count }, (_, i) => i + 1);

function write(repo, n, ...more) {
  repo.write(`in/${n}`, body(n));
  return repo.run("log-event", [
    "--session",
    SESSION,
    "--agent",
    "executor",
    "--type",
    "note",
    "--from",
    `in/${n}`,
    ...more,
  ]);
}

/** Resolves once this writer has its message open, or has ended. Without /proc it resolves at once. */
async function underWay(writer) {
  const open = () => readdirSync(`/proc/${writer.pid}/fd`).map((fd) => readlinkSync(`/proc/${writer.pid}/fd/${fd}`));
  while (existsSync(`/proc/${writer.pid}`)) {
    try {
      if (open().some((path) => path.includes("agent_log"))) return;
    } catch {}
    await sleep(0);
  }
}

test("64 parallel writers, some killed and some suspended, lose, tear and double no entry", async () => {
  const repo = repository();
  const writers = upTo(64).map((n) => write(repo, n));
  const signalled = async (writer, signal) => underWay(writer).then(() => writer.kill(signal));
  const suspended = writers.filter((_, i) => i % 8 === 1);
  await Promise.all([
    ...writers.filter((_, i) => i % 4 === 0).map((writer) => signalled(writer, "SIGKILL")),
    ...suspended.map((writer) => signalled(writer, "SIGSTOP")),
  ]);
  await Promise.all(writers.filter((writer) => !suspended.includes(writer)));
  for (const writer of suspended) writer.kill("SIGCONT");
  const results = await Promise.all(writers);

  const entries = repo.entries();
  const written = entries.map(({ message }) => Number(/\d+/.exec(message)));
  expect(results.filter(({ exitCode, signal }) => exitCode !== 0 && signal !== "SIGKILL")).toEqual([]);
  expect(written).toEqual(expect.arrayContaining(upTo(64).filter((n) => results[n - 1].exitCode === 0)));
  expect(new Set(written).size).toBe(written.length);
  expect(entries.every(({ message }, i) => message === body(written[i]))).toBe(true);
  expect(entries.map(({ seq }) => seq)).toEqual(upTo(entries.length));
  expect(await repo.kit("verify")).toMatchObject({ exitCode: 0 });
  expect(rowNumbers(repo)).toEqual(upTo(entries.length));
});

test("a stale lock and then 20 writers at once give 20 entries and 20 whole rows, with no repair", async () => {
  const repo = repository();
  const lock = repo.path(SESSION, "live_status_s.md.lock");
  mkdirSync(lock, { recursive: true });
  utimesSync(lock, 0, 0);
  const results = await Promise.all(upTo(20).map((n) => write(repo, n, "--status")));
  expect(results.map(({ exitCode, stderr }) => [exitCode, stderr])).toEqual(upTo(20).map(() => [0, ""]));
  expect(rowNumbers(repo)).toEqual(upTo(20));
  expect(repo.read(`${SESSION}/live_status_s.md`).match(/^Last event: \d+/gm)).toHaveLength(1);
  expect(repo.read(`${SESSION}/live_status_s.md`)).toContain("Last event: 0020");
  expect(existsSync(lock)).toBe(false);
});

test("the status file waits for whoever holds its lock, and the entry does not", async () => {
  const repo = repository();
  const lock = repo.path(SESSION, "live_status_s.md.lock");
  mkdirSync(lock, { recursive: true });
  // A holder that is alive keeps its lock fresh. This one stays so for the whole test.
  utimesSync(lock, Date.now() / 1000 + 3600, Date.now() / 1000 + 3600);

  const writer = write(repo, 1, "--status");
  await expect.poll(() => repo.exists(`${SESSION}/agent_log/index.md`), { timeout: 20_000 }).toBe(true);
  await write(repo, 2);
  expect(repo.exists(`${SESSION}/live_status_s.md`)).toBe(false);

  rmdirSync(lock);
  expect((await writer).exitCode).toBe(0);
  expect(repo.read(`${SESSION}/live_status_s.md`)).toContain("Last event: 0002");
});
