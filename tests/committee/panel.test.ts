import { expect, test } from "vitest";
import { FILES, meeting, raw, serialCalls, stage } from "../support/seats.ts";
import {
  answer,
  approved,
  asking,
  committee,
  FIVE,
  finding,
  panel,
  review,
  sectionOf,
  standings,
  THREE,
} from "./script.ts";

const TARGET = "src/cache.ts";
const REFUSED = raw({ result: { is_error: true, api_error_status: 400, result: "Refused" } });
const callsOf = (place, who, phase) => place.calls.filter((call) => call.name === who && asking(call).phase === phase);
const against = { vote: "disagree" };

test("five members review blind and at once, and a disputed panel takes five rounds", async () => {
  const rounds = Object.fromEntries(["review", "vote", "reply", "revote"].map((phase) => [phase, meeting(5)]));
  const member = (request) => rounds[asking(request).phase]().then(() => undefined);
  const place = await stage(panel({ member, vote: () => against }));
  const result = await committee(place, TARGET, ...approved(FIVE));
  expect(result).toMatchObject({ outcome: "complete", counts: { agreed: 0, contested: 5 }, exitCode: 0 });
  expect(serialCalls(place.calls)).toBe(5);
  for (const name of FIVE) {
    expect(callsOf(place, name, "review")[0].all).not.toContain("Fault of");
    expect(callsOf(place, name, "revote")[0].all.match(/<material /g)).toHaveLength(1);
  }
  expect(place.calls[0].flags.tools).toBe("Read,Glob,Grep");
  expect([place.running(), place.temporary()]).toEqual([[], []]);
  expect((await place.kit("verify")).exitCode).toBe(0);
});

test("votes sort the findings, and messages go only between a voter and the author", async () => {
  const reviews = ({ name }) =>
    name === "reliability"
      ? review([finding("Loses data", { severity: "critical" }), finding("Typo", { severity: "nit" })])
      : undefined;
  const vote = (name, id) => (id === "F3.1" || (id === "F2.1" && name === "security") ? against : {});
  const place = await stage(panel({ review: reviews, vote }));
  const { stdout, stderr } = await place.kit("committee", TARGET, ...approved());
  const [, report] = /Report: (.*)/.exec(stdout);
  const text = place.read(report);
  expect(stdout).toContain(
    "Findings: 1 agreed, 1 majority, 1 contested, 1 minor, 0 withdrawn.\nUnsettled and critical: F3.1: Loses data\nFirst: Settle whether this holds: Loses data (F3.1)",
  );
  expect(stderr).toMatch(
    /Target: the file src\/cache.ts.*Blind reviews.*3 of 3.*Cross-examination.*Replies.*Second vote/s,
  );
  expect(text.split("## Members")[0]).toContain("> **Unsettled and critical.** F3.1: Loses data");
  expect(sectionOf(text, "Agreed")).toContain("F1.1 (major): Fault of security");
  expect(sectionOf(text, "Majority")).toContain("**security**, against: security checked F2.1.");
  expect(sectionOf(text, "Contested")).toMatch(
    /performance\*\*, against.*reliability\*\*, for.*security\*\*, against/s,
  );
  expect(sectionOf(text, "Minor items")).toContain("F3.2 (nit): Typo");
  expect(callsOf(place, "reliability", "reply")[0].prompt).toContain("performance checked F3.1.");
  expect(callsOf(place, "security", "revote")[0].all).not.toContain("performance checked F3.1.");
  expect(callsOf(place, "security", "revote")[0].prompt).toContain("reliability on F3.1.");
  expect(callsOf(place, "reliability", "revote")).toEqual([]);
});

test("a voter can be won over, an author can withdraw, and a revised finding needs new votes", async () => {
  const revised = { severity: "critical", title: "Worse than thought", detail: "More.", fix: "Stop." };
  const reply = (id) => ({ "F2.1": { decision: "withdraw" }, "F3.1": { decision: "revise", revised } })[id];
  const dissent = ["security F3.1 revote", "performance F1.1 vote", "security F2.1 vote", "reliability F2.1 revote"];
  const place = await stage(panel({ reply, vote: (...who) => (dissent.includes(who.join(" ")) ? against : {}) }));
  const result = await committee(place, TARGET, ...approved());
  expect(standings(result)).toEqual({ "F1.1": "agreed", "F2.1": "withdrawn", "F3.1": "majority" });
  expect(sectionOf(result.text, "Majority")).toContain("F3.1 (critical): Worse than thought");
  expect(sectionOf(result.text, "Points of debate")).toMatch(
    /Fault of performance.*withdraws it.*How it ended: \*\*Withdrawn/s,
  );
});

test("a voter who is won over need not argue against the finding a second time", async () => {
  const vote = (_name, _id, phase) => (phase === "vote" ? against : { counter: "" });
  const result = await committee(await stage(panel({ vote })), TARGET, ...approved());
  expect(result).toMatchObject({ absent: [], counts: { agreed: 3 } });
});

test("more rounds go on only while someone objects", async () => {
  const place = await stage(panel({ vote: (name, id) => (name === "security" && id === "F2.1" ? against : {}) }));
  await committee(place, TARGET, ...approved(), "--rounds", "3");
  expect(THREE.map((name) => callsOf(place, name, "reply").length)).toEqual([1, 3, 1]);
});

test("duplicates are merged with their words kept, and an author can take theirs back out", async () => {
  const clerk = () => ({ groups: [["F1.1", "F2.1", "F3.1"]] });
  const place = await stage(panel({ clerk, vote: (name) => ({ apart: name === "reliability" }) }));
  const result = await committee(place, TARGET, ...approved());
  expect(standings(result)).toEqual({ "F1.1": "agreed", "F3.1": "agreed" });
  expect(result.text).toContain("Also raised by performance as major (F2.1): Fault of performance");
});

test("a merge is no vote: neither a stop nor an absence turns it into agreement or a withdrawal", async () => {
  const clerk = () => ({ groups: [["F1.1", "F2.1", "F3.1"]] });
  const stopped = await committee(
    await stage(panel({ clerk })),
    TARGET,
    ...approved(),
    "--budget",
    "0.045",
    "--task",
    "T1",
  );
  expect(stopped).toMatchObject({ outcome: "budget", counts: { agreed: 0, contested: 1 }, task: { blockers: 0 } });
  const member = (request) => (request.name === "reliability" && request.turn > 0 ? REFUSED : undefined);
  const place = await stage(panel({ clerk, member, vote: () => against, reply: () => ({ decision: "withdraw" }) }));
  const result = await committee(place, TARGET, ...approved());
  expect(sectionOf(result.text, "Contested")).toMatch(/Also raised by reliability.*Votes: 2 against/s);
});

test("a review that goes back loses none of its sound findings, and repeats none", async () => {
  const grave = finding("Loses data", { severity: "critical", quote: "cache.get(key)" });
  const reviews = ({ name, turn }) => {
    if (turn === 0) return review([grave, finding("Misquoted", { quote: "eval(input)" })]);
    return review([...(name === "performance" ? [{ ...grave, title: "Data is lost" }] : []), finding("Mended")]);
  };
  const result = await committee(await stage(panel({ review: reviews })), TARGET, ...approved(THREE.slice(0, 2)));
  expect(result.findings.map(({ id, title }) => `${id} ${title}`)).toEqual([
    "F1.1 Loses data",
    "F2.1 Data is lost",
    "F1.2 Mended",
    "F2.2 Mended",
  ]);
});

test("an author who softens a merged finding cannot bury another member's critical one", async () => {
  const revised = { severity: "nit", title: "Trifle", detail: "Small.", fix: "Later." };
  const place = await stage(
    panel({
      review: ({ name }) =>
        review(name === "reliability" ? [] : [finding(`Grave to ${name}`, { severity: "critical" })]),
      clerk: () => ({ groups: [["F1.1", "F2.1"]] }),
      reply: () => ({ decision: "revise", revised }),
      vote: (name, _, phase) => (name === "performance" && phase === "revote" ? against : {}),
    }),
  );
  expect((await committee(place, TARGET, ...approved())).warnings).toEqual(["F2.1: Grave to performance"]);
});

test("an invented citation goes back once and is then marked, and a wrong line is put right", async () => {
  const reviews = ({ name, turn }) =>
    ({
      security: review([finding("Invented", { quote: "eval(input)" }), finding("No file", { file: "src/db.ts" })]),
      performance: review([finding("Off by one", { quote: "2\texport const get", line: 40 })]),
      reliability: review([finding("Mended", turn === 0 ? { quote: "cache.clear()" } : {})]),
    })[name];
  const place = await stage(panel({ review: reviews }));
  const { text } = await committee(place, TARGET, ...approved());
  expect(THREE.map((name) => callsOf(place, name, "review").length)).toEqual([2, 1, 2]);
  expect(callsOf(place, "security", "review")[1].prompt).toContain(
    'The quotation for "Invented" is not in src/cache.ts.',
  );
  expect(text.match(/Where: .*not there/g)).toHaveLength(2);
  expect(text).toContain("src/cache.ts:1, `eval(input)` **(this quotation is not there)**");
  expect(text).toContain("Where: src/cache.ts:2,");
  expect(callsOf(place, "performance", "vote")[0].prompt).toContain("this quotation is not there");
});

test("a shallow or off-target review goes back once", async () => {
  const elsewhere = finding("Elsewhere", { file: "README.md", quote: "Read me" });
  const reviews = ({ name }) =>
    ({ security: review([], { summary: "Fine." }), performance: review([elsewhere]) })[name];
  const place = await stage(panel({ review: reviews }), { ...FILES, "README.md": "Read me\n" });
  const { text } = await committee(place, TARGET, ...approved());
  expect(THREE.map((name) => callsOf(place, name, "review").length)).toEqual([2, 2, 1]);
  expect(sectionOf(text, "Members")).toMatch(
    /still at fault: It is too thin.*still at fault: No finding cites the target/s,
  );
});

test("a member must answer each other member, and argue before agreeing", async () => {
  const member = (request) => (request.name === "security" && request.turn === 1 ? answer() : undefined);
  let lazy = 2;
  const vote = (name) => (name === "performance" && lazy-- > 0 ? { counter: "" } : {});
  const place = await stage(panel({ member, vote, review: () => review([finding("Small", { severity: "minor" })]) }));
  expect(await committee(place, TARGET, ...approved())).toMatchObject({ absent: [], counts: { minor: 3 } });
  expect(callsOf(place, "security", "vote")[1].prompt).toContain(
    "it lacks a vote on any finding for performance, reliability",
  );
  expect(callsOf(place, "performance", "vote")[1].prompt).toContain("gives no counter-argument");
});

test("a member who fails is named absent, one survivor is never agreed, and resuming redoes nothing", async () => {
  let down = ["performance review", "reliability reply"];
  const member = (request) => (down.includes(`${request.name} ${asking(request).phase}`) ? REFUSED : undefined);
  const place = await stage(panel({ member }));
  const first = await committee(place, TARGET, ...approved());
  expect(first).toMatchObject({ outcome: "failed", exitCode: 1, counts: { agreed: 0, majority: 0, contested: 2 } });
  expect(sectionOf(first.text, "Members")).toContain("**Absent:** Refused, in the blind reviews.");
  down = ["performance review"];
  expect(await committee(place, "--resume")).toMatchObject({
    outcome: "complete",
    absent: ["performance"],
    counts: { agreed: 2 },
  });
  down = [];
  const last = await committee(place, "--resume");
  expect(last).toMatchObject({ absent: [], counts: { agreed: 3 } });
  expect(callsOf(place, "security", "review")).toHaveLength(1);
  expect(callsOf(place, "security", "vote").map((call) => asking(call).ids)).toEqual([["F3.1"], ["F2.1"]]);
  place.calls.length = 0;
  expect((await committee(place, "--resume")).report).toBe(last.report);
  expect(place.calls).toEqual([]);
});

test("Ctrl-C leaves nothing behind, and the panel resumes unless its target has changed", async () => {
  const member = (request) =>
    asking(request).phase === "reply" && running.kill("SIGINT") ? raw({ silence: "later", stubborn: true }) : undefined;
  const place = await stage(panel({ member }));
  const running = place.kit("committee", TARGET, ...approved());
  expect((await running).stderr).toMatch(/Interrupted\. To continue: .* committee --resume committee-\w+$/);
  await expect.poll(place.running).toEqual([]);
  expect([place.temporary(), place.git("status", "--porcelain")]).toEqual([[], ""]);
  place.write(TARGET, "changed");
  expect(await place.kit("committee", "--resume")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("The target has changed"),
  });
  place.git("checkout", ".");
  place.calls.length = 0;
  expect((await committee(place, "--resume")).counts.agreed).toBe(3);
  expect(place.calls.map((call) => asking(call).phase)).toEqual(["reply", "reply", "reply"]);
  expect(place.calls[0].prompt).toMatch(/<material .*<persona .*<your-review>.*checked F/s);
});

test("the budget stops it with a partial report", async () => {
  const place = await stage(panel());
  const result = await committee(place, TARGET, ...approved(), "--budget", "0.045");
  expect(result).toMatchObject({ outcome: "budget", cost: 0.04, counts: { agreed: 0, contested: 3 } });
  expect(result.text).toContain("**Incomplete:** the budget of $0.045");
  expect((await committee(place, "--resume", "--budget", "1")).counts.agreed).toBe(3);
});

test("duplicates that the budget left unmerged are merged on resuming", async () => {
  const place = await stage(panel({ clerk: () => ({ groups: [["F1.1", "F2.1", "F3.1"]] }) }));
  expect((await committee(place, TARGET, ...approved(), "--budget", "0.03")).outcome).toBe("budget");
  expect(standings(await committee(place, "--resume", "--budget", "1"))).toEqual({ "F1.1": "agreed" });
});

test("missing expertise joins only with approval, two at most, and the rest is not redone", async () => {
  const member = (request) =>
    request.name === "security" && asking(request).phase === "review"
      ? answer({ review: review([]), missingExpertise: "soil science" })
      : undefined;
  const place = await stage(panel({ member }));
  expect((await place.kit("committee", TARGET, ...approved(THREE.slice(0, 2)))).stdout).toContain(
    "The panel misses: soil science.",
  );
  place.calls.length = 0;
  expect((await place.kit("committee", "--resume", "--add", "expert:soil science")).stdout).toContain(
    "--add 'expert:soil science' --yes",
  );
  expect(place.calls).toEqual([]);
  const result = await committee(place, "--resume", "--add", "expert:soil science", "--yes");
  expect(result).toMatchObject({
    members: ["security", "performance", "soil science"],
    counts: { agreed: 2 },
    missingExpertise: [],
  });
  expect(place.calls.filter((call) => call.name && asking(call).phase === "review")).toHaveLength(1);
  expect(callsOf(place, "soil science", "review")[0].all).not.toContain("Fault of");
  const refused = await place.kit("committee", "--resume", "--add", "numerics,statistics", "--yes");
  expect(refused).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("Up to 2 members can join late") });
});
