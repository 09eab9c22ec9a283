import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { DESIGN, experimentPanel } from "../committee/experiment.ts";
import { approved, committee, finding, panel, review } from "../committee/script.ts";
import { call, say, together } from "../support/model.ts";
import { CHECKOUT, folder } from "../support/scratch.ts";
import { FILES, raw, realStage } from "../support/seats.ts";

const LABEL = `> A scripted sample. The design is made up, and a test's script supplied every member's words. It shows the form of a
> report, and says nothing about a real model's judgement. See [the committee](committee.md).

`;

async function installed(script, files) {
  const place = await realStage(script, files);
  onTestFinished(place.stop);
  expect((await place.kit("init", "--client", "claude")).exitCode).toBe(0);
  place.commit("Install");
  return place;
}

/** The user's own agent: it runs the skill's first command, passes on what it is told, and runs the second on a yes. */
function withLead(seats) {
  return (request) => {
    if (request.job) return seats(request);
    const { turn, all, toolResults } = request;
    const skill = all.slice(all.indexOf("The request: "));
    const [nominate, run] = skill.match(/(?<=```sh\n).*/g);
    if (turn === 0) return raw(call("Bash", { command: nominate.replace("<target>", /: (.*)/.exec(skill)[1]) }));
    if (turn !== 2) return raw(say(toolResults.at(-1)));
    const [, id, names] = /--resume (\S+) --members (\S+)/.exec(toolResults[0]);
    return raw(call("Bash", { command: run.replace("<id>", id).replace("<a,b,c>", names) }));
  };
}

async function fromApprovalToReport(place, target) {
  const proposal = await place.exec("claude", ["-p", `/committee ${target}`]);
  expect(proposal.stdout).toMatch(/We hope to learn.*Expect \d+ to \d+ minutes/s);
  expect(place.calls.flatMap(({ job }) => job ?? [])).toEqual(["nominator"]);
  // A skill's pre-approval ends with the turn, so the client asks for this command. The flag stands for the user's yes.
  const allowed = "--allowedTools=Bash(node tools/session/four-powers.cjs committee --pre-approved --resume *)";
  const { stdout } = await place.exec("claude", ["-p", "Yes, seat them.", "--continue", allowed]);
  const lead = place.calls.filter(({ job }) => !job);
  expect(lead.map(({ all }) => all).join()).not.toMatch(/First work out what is worth|Suppose that the experiment/);
  expect(place.temporary()).toEqual([]);
  return { stdout, text: place.read(/Report: (.*)/.exec(stdout)[1]) };
}

test("/committee reviews a code change", async () => {
  const cited = finding("A key such as __proto__ returns a built-in", { quote: "cache[key]" });
  const place = await installed(
    withLead(panel({ review: () => review([cited]), clerk: () => ({ groups: [["F1.1", "F2.1", "F3.1"]] }) })),
    FILES,
  );
  place.write("src/cache.ts", "const cache = {};\nexport const get = (key) => cache[key];\n");
  place.commit("Use an object");
  const { stdout, text } = await fromApprovalToReport(place, "HEAD~1..HEAD");
  expect(stdout).toContain("Findings: 1 agreed, 0 majority, 0 contested");
  expect(text).toContain("Where: src/cache.ts:2, `cache[key]`\n");
});

test("/committee reviews an experiment design, and the sample in the docs is its report", async () => {
  const place = await installed(withLead(experimentPanel), DESIGN);
  const { stdout, text } = await fromApprovalToReport(place, "design.md pilot.csv");
  expect(stdout).toContain("Findings: 2 agreed, 1 majority, 1 contested, 1 minor, 0 withdrawn.");
  const steady = text
    .replace(/\d{4}-\d\d-\d\d/, "YYYY-MM-DD")
    .replace(/committee-\w{8}/, "committee-1a2b3c4d")
    .replace(/ Cost: .*/, "");
  await expect(LABEL + steady).toMatchFileSnapshot(join(CHECKOUT, "docs/committee-sample.md"));
});

test("only the user can invoke the skill", async () => {
  const place = await installed(
    ({ turn }) => raw(turn === 0 ? call("Skill", { skill: "committee", args: "src" }) : say("Done.")),
    FILES,
  );
  await place.exec("claude", ["-p", "go", "--allowedTools", "Skill"]);
  expect(place.calls.at(-1).toolResults.join()).toContain("disable-model-invocation");
  expect(place.calls.at(-1).all).not.toContain("Have an expert panel review");
});

test("a member reads its notes and a PDF from outside, but no other persona, earlier report or web page", async () => {
  const paper = join(folder(), "plan.pdf");
  writeFileSync(
    paper,
    "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF",
  );
  const member = ({ name, turn, all }) => {
    if (name !== "numerics" || turn > 0) return undefined;
    const own = [/plan.pdf: read (.*)/.exec(all)[1], /\]\((\/[^)]+)\)/.exec(all)[1]];
    const others = [
      ".claude/skills/committee/personas/security.md",
      "tools/session/lib-kit.cjs",
      "committee-review-1.md",
    ];
    const reads = [...own, ...others.map((file) => place.path(file))].map((file_path) => call("Read", { file_path }));
    return raw(together(...reads, call("Grep", { pattern: "worth protecting", output_mode: "content" })));
  };
  const place = await installed(panel({ member, review: () => review([]) }), { "committee-review-1.md": "OPINION" });
  await committee(place, paper, ...approved(["security", "numerics"]));
  const { toolResults, tools } = place.calls.findLast(({ name }) => name === "numerics");
  expect(tools).toEqual(["Glob", "Grep", "Read", "StructuredOutput"]);
  expect(toolResults.filter((result) => /PDF file read|# Floating point/.test(result))).toHaveLength(2);
  expect(toolResults.filter((result) => /denied|No matches/.test(result))).toHaveLength(4);
});
