import { plural } from "../../../platform/text.ts";
import { markCitations } from "../seats/citations.ts";
import { bullets, prose, section } from "../seats/writing.ts";
import type { Debate } from "./debate.ts";
import type { DebateEnding } from "./methods.ts";
import type { DebateSummary } from "./prompts.ts";

const TITLES = {
  consensus: "Consensus",
  split: "Split",
  budget: "Stopped at the budget",
  failed: "Failed",
};

/** The synthesis as Markdown. The outcome, the dissent and the positions come from the ballots, never from its writer. */
export async function synthesisText(
  debate: Debate,
  ending: DebateEnding,
  summary: DebateSummary | string,
): Promise<string> {
  const { transcript, discussion, projectFiles, names } = debate;
  const { turns } = transcript;
  const checked = async (text: string): Promise<string> =>
    prose((await markCitations(text, projectFiles)).text);
  const written = typeof summary === "string" ? undefined : summary;
  const wrong = turns.flatMap(({ speaker, wrong }) =>
    wrong.map((citation) => prose(`${speaker}: ${citation}`)),
  );
  const blocks = [
    `# ${prose(discussion.config.goal.slice(0, 300))}`,
    `**${TITLES[ending.outcome]}.** ${prose(ending.reason)}`,
    written ? await checked(written.answer) : `No summary was written: ${prose(`${summary}`)}.`,
    ...section(
      "Absent",
      bullets([...discussion.absent].map(([name, why]) => `**${prose(name)}**: ${prose(why)}`)),
    ),
    ...section("Key points", bullets(await Promise.all(written?.keyPoints.map(checked) ?? []))),
    ...section("Dissent that remains", dissent(debate)),
    ...section(
      "Opening and final positions",
      bullets(names.flatMap((name) => positions(debate, name))),
    ),
    ...section("Citations that failed", bullets([...new Set(wrong)])),
    ...section("Next step", written ? [await checked(written.nextStep)] : []),
    `${plural(turns.length, "turn")}, ${discussion.config.method}, ${discussion.budget}.`,
  ];

  return blocks.join("\n\n");
}

function dissent({ transcript, names }: Debate): string[] {
  const items = names.flatMap((name) => {
    const latest = transcript.latest(name);
    const ballot = transcript.ballot(name);
    if (!latest || (ballot?.assent && !ballot.objection)) return [];

    const voted = ballot?.assent ? "assents, with a reservation" : "does not assent";
    const stance = ballot ? voted : "has had no turn in which to assent";
    return `**${prose(name)}** ${stance}: ${prose(latest.objection || latest.position)}`;
  });
  return items.length > 0 || transcript.turns.length === 0 ? bullets(items) : ["None."];
}

function positions({ transcript }: Debate, name: string): string[] {
  const [opening, ...later] = transcript.turns.filter(({ speaker }) => speaker === name);
  if (!opening) return [];

  const final = later.at(-1)?.position;
  const ending =
    final === undefined ? "no later turn" : final === opening.position ? "unchanged" : prose(final);
  return [`**${prose(name)}**\n  - Opening: ${prose(opening.position)}\n  - Final: ${ending}`];
}
