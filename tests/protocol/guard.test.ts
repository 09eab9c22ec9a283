import { expect, test } from "vitest";
import { destroyingCommand } from "../../tools/core/gates/guard.ts";
import { findProject } from "../../tools/platform/project.ts";
import { repository } from "../support/scratch.ts";

const repo = repository();
const other = repository();
const found = (script) => destroyingCommand(findProject(repo.dir), repo.dir, script.replace("OTHER", other.dir));

test.each([
  "# let's time it\ngit stash\npython3 -c 'x'",
  "cat <<EOF\nit's here\nEOF\ngit stash",
  "cat <<EOF\n$(git stash)\nEOF",
  "bash <<'EOF'\ngit stash\nEOF",
  'echo "$(git stash)"',
  "for n in 1 2; do time git stash; done",
  "git \\\n  stash",
  "(cd OTHER); git stash",
  "cd OTHER | true; git stash",
  "sudo -u me timeout 5s /usr/bin/git stash",
  "bash -lc 'make && git stash'",
  "node tools/session/four-powers.cjs run --wait -- git stash",
  'cd "$UNKNOWN" && git stash',
  "git stash; echo 'unclosed",
])("%j is refused", (script) => {
  expect(found(script)).toBe("git stash");
});

test.each([
  "# git checkout would lose it\ngit diff",
  "cat > /tmp/notes <<'EOF'\ngit checkout main\nEOF",
  "python3 - <<EOF\nprint('a')\ngit checkout main\nEOF",
  "echo git checkout; grep 'git reset' README.md",
  "git stash list",
  "git -C OTHER checkout main",
  'cd "$(node tools/session/four-powers.cjs scratch)" && git stash',
  'copy=$(node tools/session/four-powers.cjs scratch)\ncd "$copy/src"\ngit stash',
])("%j is allowed", (script) => {
  expect(found(script)).toBeUndefined();
});
