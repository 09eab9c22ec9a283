import { expect, test } from "vitest";
import { stateOf } from "../support/conversation.ts";
import { perform, projectFor, STAGES } from "../support/stages.ts";
import { APPROVE, BLOCK, report } from "../support/words.ts";

const PROMPT = "You check the style of code.";
const markdown = (more = "") => `---\nname: reviewer\ndescription: Checks the style.\n${more}---\n${PROMPT}\n`;

const OWN_REVIEWER = {
  claude: { ".claude/agents/reviewer.md": markdown() },
  codex: {
    ".codex/agents/reviewer.toml": `name = "reviewer"\ndescription = "Checks the style."\ndeveloper_instructions = "${PROMPT}"\n`,
  },
  opencode: { ".opencode/agents/reviewer.md": markdown("mode: subagent\n") },
  copilot: { ".github/agents/reviewer.agent.md": markdown() },
};

test.each(Object.entries(STAGES))(
  "in %s, the user's reviewer works freely, and ours holds the gate",
  async (name, stage) => {
    const repo = await projectFor(stage, { "src/a.c": "1\n", ...OWN_REVIEWER[stage.client] });

    const { heard } = await perform(stage, repo, ({ delegate, part, shell }) => [
      delegate("executor", "Task: T1\nSpeed it up.", [shell("echo 2 > src/a.c"), report()]),
      stage.delegate(
        "four-powers-reviewer",
        `Task: T1\nIs it faster?\n${part("reviewer", [shell("git checkout src/a.c"), BLOCK])}`,
        "reviewer_2",
      ),
      delegate("reviewer", "Tidy the code.", [APPROVE], name === "Codex v2" ? { fork_turns: "none" } : {}),
    ]);

    expect(heard.reviewer_2[0].all).toContain("You are the reviewer");
    expect(heard.reviewer_2[1].all).toContain("can destroy uncommitted work");
    expect(heard.reviewer_3[0].all).toContain(PROMPT);
    expect(await stateOf(repo, "T1")).toBe("blocked");
  },
);
