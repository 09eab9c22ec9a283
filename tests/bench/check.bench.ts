import { renderRecord } from "../../tools/core/records/render.ts";
import { sampleRecord } from "../records/sample.ts";
import { repository } from "../support/scratch.ts";
import { stateFile } from "../support/words.ts";
import { againstNode, built, reportRatio } from "./measure.ts";

const STATE = "docs/notes/project_state.md";
const RUNS = 7;

export default async function check() {
  await measure(100, 15);
  await measure(1000, 15);
  await measure(10_000);
}

async function measure(count, limit) {
  const facts = Array.from({ length: 50 }, (_, i) => `The lookup is 5x faster. [OLD_T${i + 1}]`);
  const settings = JSON.stringify({ protected: ["tests/golden/"], requireReview: ["src/"] });
  const repo = repository({ [STATE]: stateFile({ facts }), "four-powers.json": settings });

  // Each task covers a file of its own, and one in fifty is blocked.
  for (let i = 0; i < count; i++) repo.write(`src/${i}.c`, `int f${i};\n`);
  for (const [i, [path, id]] of Object.entries(stagedIds(repo)).entries()) {
    const record = sampleRecord({ id: `OLD_T${i}`, blocked: i % 50 === 49 && i > 50, files: { [path]: id } });
    repo.write(`docs/notes/tasks/OLD_T${i}.md`, renderRecord(record));
  }
  repo.commit();
  repo.git("checkout", "-qb", "topic");

  for (const size of [10, 300]) {
    for (let i = 0; i < size; i++) repo.write(`src/new-${size}-${i}.c`, `int g${i};\n`);
    const files = Object.fromEntries(Object.entries(stagedIds(repo)).filter(([path]) => path.includes(`new-${size}`)));
    repo.write(`docs/notes/tasks/NEW_T${size}.md`, renderRecord(sampleRecord({ id: `NEW_T${size}`, files })));
    repo.write(STATE, stateFile({ facts: [...facts, `It is 5x faster again. [NEW_T${size}]`] }));
    repo.commit();

    const timing = await againstNode(repo, () => [built("four-powers", "check", "--base", "main")], RUNS);
    reportRatio(`check: ${count} records, a task of ${size} files and a fact`, timing, limit);
  }
}

function stagedIds(repo) {
  repo.git("add", "src");
  const entries = repo.git("ls-files", "--stage", "src").split("\n");
  return Object.fromEntries(
    entries.map((line) => line.split(/\s/)).map(([mode, id, , path]) => [path, `${mode}:${id}`]),
  );
}
