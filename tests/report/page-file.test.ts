import { describe, expect, test } from "vitest";
import { findSecrets } from "../../tools/core/archive/secrets.ts";
import { approved, committee, panel } from "../committee/script.ts";
import { debate, room } from "../room/script.ts";
import { repository } from "../support/scratch.ts";
import { stage } from "../support/seats.ts";
import { history, times } from "./archive.ts";

const noise = (length, seed) =>
  Array.from({ length }, (_, i) => "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8"[(i * seed + (i >> 2)) % 27]).join("");

async function page(compose, ...args) {
  const past = history();
  compose(past);
  const repo = past.write(repository());
  const result = await repo.kit("stats", "--html", "out/report.html", ...args);
  return { repo, ...result, text: repo.exists("out/report.html") ? repo.read("out/report.html") : undefined };
}

describe("secrets", () => {
  const token = `ghp_${noise(36, 2)}`;
  const key = noise(40, 4);
  const lines = [`MII${noise(61, 5)}`, noise(64, 7), noise(64, 8)];
  const pem = [`-----BEGIN RSA ${"PRIVATE"} KEY-----`, ...lines, "-----END RSA PRIVATE KEY-----"].join("\n");
  const dashed = `glpat-${noise(22, 10)}-${noise(12, 11)}-${noise(30, 13)}`;
  /** Every eight characters of a secret that the page holds. */
  const leaks = (text, secret) =>
    Array.from({ length: secret.length - 7 }, (_, i) => secret.slice(i, i + 8)).filter((part) => text.includes(part));

  test.each([
    ["in a reply, a blocker and a reason", token, (task) => task.work(token).block(`Use ${token}`).drop(token)],
    ["in a claim", token, (task) => task.review(`It holds.\nEstablished: ${token} works.\nVerdict: APPROVE`).accept()],
    ["cut in two by a summary", token, (task) => task.work(`${"word ".repeat(17)}${token} and more`)],
    ["cut after one of its parts", dashed, (task) => task.work(`${"word ".repeat(13)}${dashed}`)],
    ["cut in a list of runs", token, (task) => task.run("a").run(`${"word ".repeat(16)}${token}`)],
    ["cut in two by a card", token, (task) => task.work().block(`${"word ".repeat(40)}${token}`)],
    ["in a run's command", token, (task) => task.run(`env TOKEN=${token} ./bench`)],
    ["in a model's name", token, (task) => task.work("Done.", { model: token }).approve()],
    ["across the cut of a huge message", token, (task) => task.work(`${"word ".repeat(199_994)}${token} and more`)],
    [
      "after its label, and later alone",
      key,
      (task) => task.work(`AWS_SECRET_ACCESS_KEY = "${key}"`).block(`It is ${key}`),
    ],
    ["over several lines", lines.join(""), (task) => task.work().block(`See\n${pem}`)],
    [
      "behind a Markdown escape",
      token,
      (_, past) => past.add({ agent: "room", type: "synthesis", thread: "r" }, `Use ${token.replace("_", "\\_")}`),
    ],
  ])("the page and the story mask a secret %s", async (_, secret, plot) => {
    const { text, stdout, repo } = await page((past) => plot(past.task("T1").work(), past));
    const story = (await repo.kit("status", "T1")).stdout;
    expect(story).toMatch(/^T1 is /);
    expect([leaks(text, secret), leaks(story, secret)]).toEqual([[], []]);
    expect(text).toContain("[secret masked]");
    expect(stdout).toContain("1 secret masked");
  });

  test.each(["AWS_SECRET_ACCESS_KEY=KEY", '{"SecretAccessKey":   "KEY"}', "aws_secret_access_key = KEY"])(
    "the scan gives the whole key in %s, and not its label",
    async (form) => {
      const text = `Use ${form.replace(/KEY(?="?}?$)/, key)} here.`;
      expect((await findSecrets(text)).map(({ range }) => text.slice(...range))).toEqual([key]);
    },
  );

  test("the archive keeps the exact text", async () => {
    const { repo } = await page((past) => past.task("T1").work(token));
    expect(repo.entries()[1].message).toContain(token);
  });
});

test("a filtered page holds no text of other work, and no path of this machine", async () => {
  const { text, stdout, repo } = await page(
    (past) => {
      past.task("CACHE_T1").work("Shown result.").approve();
      past.task("PORT_T1").work("Private result.");
      past.add({ agent: "room", type: "room", thread: "r" }, "Private question.");
    },
    ...["--task", "cache", "--json"],
  );
  expect(JSON.parse(stdout)).toMatchObject({ tasks: 1, entries: 4, secrets: 0, problems: 0 });
  expect([/Shown result/.test(text), /Private|PORT_T1/.test(text), text.includes(repo.dir)]).toEqual([
    true,
    false,
    false,
  ]);
});

test("what a debate and a panel really archive is laid out, and the panel's blockers are in its task", async () => {
  const [debating, reviewing] = [debate(), panel()];
  const place = await stage((request) =>
    (["nominator", "member", "clerk"].includes(request.job) ? reviewing : debating)(request),
  );
  await room(place, "Should we shard?", "--max-turns", "4");
  await committee(place, "src/cache.ts", ...approved(), "--task", "T1");
  await place.kit("stats", "--html", "report.html");
  const text = place.read("report.html");
  const [ofPanel, ofDebate] = text.match(/<article>.*?<\/article>/gs);
  expect(ofPanel).toContain("Fault of security");
  expect(ofDebate).toContain("<p>It turns on the cache.</p>");
  expect(text).toMatch(/<b>B1<\/b> <span>Fault of security/);
  expect(text).not.toContain("Outside any task");
});

test("a page replaces an earlier page, and nothing else", async () => {
  const { repo, text } = await page(() => {});
  expect(text).toContain("No tasks yet.");
  expect((await repo.kit("stats", "--html", "out/report.html")).exitCode).toBe(0);
  for (const path of ["README.md", "out", "new/"]) expect((await repo.kit("stats", "--html", path)).exitCode).toBe(2);
  expect(repo.read("README.md")).toBe("# Scratch\n");
});

test("a page too large to open is refused, and the filter that the refusal names works", async () => {
  const { repo, exitCode, stderr, text } = await page((past) => {
    const old = past.task("OLD");
    times(70, () => old.work("word ".repeat(200_000)));
    past.at("2026-04-01T12:00:00Z", "later");
    past.task("NEW").work();
  });
  expect([exitCode, text]).toEqual([2, undefined]);
  const filter = /--since [\d-]+/.exec(stderr)[0].split(" ");
  const written = await repo.kit("stats", "--html", "report.html", "--json", ...filter);
  expect(JSON.parse(written.stdout).tasks).toBe(1);
  expect(repo.read("report.html")).toContain("task-NEW");
});
