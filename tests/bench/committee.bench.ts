import { setTimeout as sleep } from "node:timers/promises";
import { approved, committee, FIVE, finding, panel, review } from "../committee/script.ts";
import { FILES, realStage, serialCalls, stage } from "../support/seats.ts";
import { median, report } from "./measure.ts";

/** Everyone disputes everything, so that no round is skipped. */
const disputed = panel({
  review: ({ name }) => review([1, 2, 3, 4].map((number) => finding(`Fault ${number} of ${name}`))),
  vote: () => ({ vote: "disagree" }),
});

export default async function () {
  console.log(
    "From approval to report, in the real Claude Code, with a scripted model that takes 2 s (strong) or 0.5 s (light).",
  );
  const runs = { 3: [], 5: [] };
  for (let round = 0; round < 3; round++) for (const size of [3, 5]) runs[size].push(await timePanel(size));
  const seconds = (size) => median(runs[size].map((run) => run.seconds));
  for (const size of [3, 5]) {
    const detail = `${seconds(size).toFixed(1)} s, ${runs[size][0].calls} calls`;
    report(`${size} members`, Math.max(...runs[size].map((run) => run.rounds)), { unit: "rounds", limit: 5, detail });
  }
  report("five members against three", seconds(5) / seconds(3), { limit: 1.3 });
  for (const files of [100, 1000]) await ownTime(files);
  for (const megabytes of [3, 30]) await largeTable(megabytes);
}

async function timePanel(size) {
  const place = await realStage((request) =>
    sleep(/haiku/.test(request.model) ? 500 : 2000).then(() => disputed(request)),
  );
  const seconds = await timed(place, "src/cache.ts", size);
  await place.stop();
  return { seconds, rounds: serialCalls(place.calls), calls: place.calls.length };
}

/** Our own work as the target grows, with a stand-in client and a model that answers at once. */
async function ownTime(count) {
  const files = Array.from({ length: count }, (_, index) => [
    `src/${index}.ts`,
    `export const value = ${index};\n`.repeat(400),
  ]);
  const place = await stage(disputed, { ...FILES, ...Object.fromEntries(files) });
  report(`a folder of ${count} files of 10 KB, no model delay`, await timed(place, "src", 3), { unit: "s" });
}

/** The worst case for the check: no quotation is there, so each search reads the whole table. */
async function largeTable(megabytes) {
  const invented = [1, 2, 3, 4].map((number) => finding(`Fault ${number}`, { file: "data.csv", quote: "1,2,3" }));
  const place = await stage(panel({ review: () => review(invented) }));
  place.write("data.csv", "1,2\n".repeat(megabytes * 250_000));
  report(`a table of ${megabytes} MB, no model delay`, await timed(place, "data.csv", 3), { unit: "s" });
}

async function timed(place, target, size) {
  const start = performance.now();
  const { outcome, absent } = await committee(place, target, ...approved(FIVE.slice(0, size)));
  if (outcome !== "complete" || absent.length > 0) throw new Error(`The panel of ${size} did not finish.`);
  return (performance.now() - start) / 1000;
}
