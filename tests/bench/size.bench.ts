import { readdirSync, statSync } from "node:fs";
import { repository } from "../support/scratch.ts";
import { report } from "./measure.ts";

export default async function size() {
  const repo = repository();
  await repo.kit("init", "--client", "claude");
  const bytes = (files) => files.reduce((sum, file) => sum + statSync(repo.path(file)).size, 0);
  const installed = repo.git("ls-files", "-o", "--exclude-standard").split("\n");
  report("installed files", bytes(installed) / 1024, { unit: "KB", detail: `${installed.length} files` });
  report("AGENTS.md, loaded on every turn", bytes(["AGENTS.md"]), { unit: "B", limit: 5120 });
  const roles = readdirSync(repo.path(".claude/agents")).map((file) => `.claude/agents/${file}`);
  const listed = [...roles, ".claude/skills/room/SKILL.md"].map(
    (file) => /^description: (.*)/m.exec(repo.read(file))[1],
  );
  report("descriptions of the roles and /room, loaded on every turn", Buffer.byteLength(listed.join("")), {
    unit: "B",
  });
  for (const file of roles) report(`${file}, loaded by that role`, bytes([file]), { unit: "B" });
}
