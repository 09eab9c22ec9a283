import { chmodSync, cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { conversation, stateOf } from "../support/conversation.ts";
import { DIST, folder, place, repository } from "../support/scratch.ts";
import { APPROVE, report } from "../support/words.ts";

const STACK = /\n\s+at .*:\d+/;
const NOTE = ["--agent", "orchestrator", "--type", "result", "--task", "T2", "--from", "a.c", "--status"];

/** Options that make a command meet a fault at its nth change to the file system. */
function faultAt(n, fault) {
  const script = place();
  script.write(
    "fault.cjs",
    `const fs = require("fs");
    let calls = 0;
    for (const name of ["writeFileSync", "appendFileSync", "renameSync", "mkdirSync", "mkdtempSync", "copyFileSync", "rmSync"]) {
      const real = fs[name];
      fs[name] = (...args) => {
        if (!String(args[0]).includes(".cache") && ++calls >= ${n}) {
          fs.writeSync(2, "[fault]");
          // A write that fails has already made its file.
          if (name === "writeFileSync" && calls === ${n}) fs.closeSync(fs.openSync(args[0], "a"));
          ${fault === "kill" ? 'process.kill(process.pid, "SIGKILL");' : 'if (name !== "rmSync") throw Object.assign(new Error("ENOSPC: no space left on device"), { code: "ENOSPC" });'}
        }
        return real(...args);
      };
    }`,
  );
  return { env: { NODE_OPTIONS: `--require ${script.path("fault.cjs")}` } };
}

/** Tries a command on a copy of the repository with a fault at each of its writes in turn, until it meets none. */
async function atEveryWrite(repo, fault, command, check) {
  for (let n = 1; ; n++) {
    const copy = place(undefined, repo.env);
    cpSync(repo.dir, copy.dir, { recursive: true });
    const { stderr } = await command(copy, faultAt(n, fault));
    expect(stderr).not.toMatch(STACK);
    if (!stderr.includes("[fault]")) return expect(n).toBeGreaterThan(2);
    await check(copy);
    expect((await copy.kit("verify")).exitCode).toBe(0);
  }
}

async function approved() {
  const repo = repository({ "a.c": "0" });
  const talk = conversation(repo);
  await talk.work("T1", { "a.c": "1" });
  await talk.review("T1", APPROVE);
  return { repo, talk };
}

test.each(["kill", "full disk"])("accept is finished by running it again after a %s at any write", async (fault) => {
  const { repo } = await approved();
  const accept = (copy, options) => copy.run("four-powers", ["accept", "T1"], options);
  await atEveryWrite(repo, fault, accept, async (copy) => {
    await accept(copy);
    expect(copy.entries().filter(({ type }) => type === "accept")).toHaveLength(1);
    expect(copy.read("docs/notes/project_log.md").match(/accepted \[T1\]/g)).toHaveLength(1);
    expect(copy.read("docs/notes/tasks/T1.md")).toMatch(/^# T1: accepted/);
  });
});

test.each(["kill", "full disk"])("log-event leaves a whole entry or none after a %s at any write", async (fault) => {
  const { repo } = await approved();
  const log = (copy, options) => copy.run("log-event", NOTE.slice(0, -1), options);
  await atEveryWrite(repo, fault, log, async (copy) => {
    await log(copy);
    expect([["1"], ["1", "1"]]).toContainEqual(
      copy
        .entries()
        .slice(4)
        .map(({ message }) => message),
    );
  });
});

test.each(["kill", "full disk"])("a new session stays out of git after a %s at any write", async (fault) => {
  const repo = repository({ "a.c": "0" });
  const log = (copy, options) => copy.run("log-event", NOTE.slice(0, -1), options);
  await atEveryWrite(repo, fault, log, async (copy) => {
    await log(copy);
    const session = `workspace/${copy.entries()[0].session}`;
    copy.write(`${session}/output.txt`, "private");
    expect(copy.git("status", "--porcelain")).toBe("");
    expect(copy.read(`${session}/agent_log/.gitattributes`)).toBe("* -text\n");
  });
});

test("a hook that is killed at any write leaves the archive sound", async () => {
  const { repo, talk } = await approved();
  const executor = await talk.start("executor", "Task: T2");
  const stopping = executor.stopping(report());
  const hook = (copy, options) =>
    copy.run("four-powers", ["hook", "claude"], {
      ...options,
      input: talk.payload("SubagentStop", { ...stopping, cwd: copy.dir }),
    });
  await atEveryWrite(repo, "kill", hook, async (copy) => {
    await hook(copy);
    expect(copy.entries().filter(({ type, task }) => type === "result" && task === "T2")).toHaveLength(1);
  });
});

test.each(["kill", "full disk"])("restore loses neither version after a %s at any write", async (fault) => {
  const { repo } = await approved();
  repo.write("a.c", "later");
  const restore = (copy, options) => copy.run("four-powers", ["restore", "T1", "--review", "1"], options);
  await atEveryWrite(repo, fault, restore, async (copy) => {
    await restore(copy);
    const backups = readdirSync(copy.path(".git/four-powers/replaced"), { recursive: true }).filter((path) =>
      path.endsWith("a.c"),
    );
    expect(copy.read("a.c")).toBe("1");
    expect(backups.map((path) => copy.read(join(".git/four-powers/replaced", path)))).toContain("later");
  });
});

test("in a read-only project, reading works and writing names the cause", async () => {
  const { repo } = await approved();
  const kit = folder();
  cpSync(DIST, kit, { recursive: true });
  // Root may write anywhere, so it hands over to a user who may not.
  const user = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
  await repo.exec("chmod", ["-R", "a+rX,a-w", repo.dir, kit]);
  for (const path of [join(repo.dir, ".."), repo.env.PATH, repo.env.HOME]) chmodSync(path, 0o755);
  repo.git("config", "--global", "safe.directory", repo.dir);
  const run = (bin, ...args) =>
    repo.exec(process.execPath, [join(kit, `${bin}.cjs`), ...args], { ...user, timeout: 20_000 });
  try {
    expect(await run("four-powers", "status")).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining("T1 is approved"),
    });
    expect(await run("four-powers", "verify")).toMatchObject({ exitCode: 0 });
    for (const result of [
      await run("four-powers", "accept", "T1"),
      await run("log-event", ...NOTE),
      await run("four-powers", "room", "Which cache?"),
    ])
      expect(result).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/EACCES.*Check the permissions/) });
  } finally {
    await repo.exec("chmod", ["-R", "u+w", repo.dir, kit]);
  }
  expect(await stateOf(repo, "T1")).toBe("approved");
});
