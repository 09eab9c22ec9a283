import { repository } from "../support/scratch.ts";
import { againstNode, built, reportRatio, timeOnce } from "./measure.ts";

const REVIEWER = ".claude/agents/reviewer.md";
const LIMIT = 10;
const NO_LIMIT = Number.POSITIVE_INFINITY;

/** A project with `size` permission rules, a tenth as many hooks, and as many lines of instructions. */
function crowded(size) {
  const list = (length, make) => Array.from({ length }, (_, i) => make(i));
  const settings = {
    permissions: { allow: list(size, (i) => `Bash(tool-${i} *)`) },
    hooks: {
      PreToolUse: list(size / 10, (i) => ({ matcher: "Write", hooks: [{ type: "command", command: `lint ${i}` }] })),
    },
  };
  return repository({
    ".claude/settings.json": JSON.stringify(settings, null, 2),
    "AGENTS.md": list(size, (i) => `- Rule ${i} of this project.\n`).join(""),
  });
}

export default async function () {
  const kit = (command, repo, ...args) => [built("four-powers", command, repo.dir, ...args)];
  const time = async (name, next, limit = LIMIT) => reportRatio(name, await againstNode(repository(), next, 11), limit);
  const installed = (repo) => {
    timeOnce(repo, built("four-powers", "init"));
    return repo;
  };
  const withEditedPrompt = () => {
    const repo = repository();
    repo.write("four-powers.json", '{ "models": { "claude": { "reviewer": { "model": "haiku" } } } }');
    installed(repo).write(REVIEWER, `${repo.read(REVIEWER)}Check the units.\n`);
    repo.write("four-powers.json", "{}");
    return repo;
  };
  const ready = installed(repository());
  await time("init, new project", () => kit("init", repository()));
  await time("init, new project, three clients", () => kit("init", repository(), "--client", "claude,codex,opencode"));
  await time("init, 200 rules and 20 hooks of the user's", () => kit("init", crowded(200)));
  await time("init, 2,000 rules and 200 hooks of the user's", () => kit("init", crowded(2000)));
  await time("init, nothing to change", () => kit("init", ready));
  await time("init, merging a new model into an edited prompt", () => kit("init", withEditedPrompt()), NO_LIMIT);
  await time("uninstall", () => kit("uninstall", installed(crowded(200))));
  await time("uninstall, 2,000 rules and 200 hooks", () => kit("uninstall", installed(crowded(2000))), NO_LIMIT);
  await time("doctor, with no client on PATH", () => kit("doctor", ready), NO_LIMIT);
}
