import { readdirSync, statSync } from "node:fs";
import { repository } from "../support/scratch.ts";
import { report } from "./measure.ts";

export default async function size() {
  const repo = repository();
  await repo.kit("init", "--client", "claude");
  const bytes = (files) => files.reduce((sum, file) => sum + statSync(repo.path(file)).size, 0);
  const installed = repo.git("ls-files", "-o", "--exclude-standard").split("\n");
  report("installed files", bytes(installed) / 1024, { unit: "KB", detail: `${installed.length} files` });
  const roles = readdirSync(repo.path(".claude/agents")).map((file) => `.claude/agents/${file}`);
  const listed = [...roles, ".claude/skills/room/SKILL.md"].map(
    (file) => /^description: (.*)/m.exec(repo.read(file))[1],
  );
  report(
    "AGENTS.md and the descriptions, loaded on every turn",
    bytes(["AGENTS.md"]) + Buffer.byteLength(listed.join("")),
    { unit: "B", limit: 4000 },
  );
  for (const file of roles) report(`${file}, loaded by that role`, bytes([file]), { unit: "B" });
}
