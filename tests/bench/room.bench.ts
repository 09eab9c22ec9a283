import { setTimeout as sleep } from "node:timers/promises";
import { debate, room, ruling, speech } from "../room/script.ts";
import { say } from "../support/model.ts";
import { raw, realStage, serialCalls } from "../support/seats.ts";
import { median, report } from "./measure.ts";

const SPEECH = `${"A turn has about two hundred words. ".repeat(33)}See src/cache.ts:2.`;

/**
 * `reference` is the time measured for the open-source Room skill under the same model delays. `serial` spells the
 * calls that it makes: c casts, t is a turn, l is a light check or routing, f facilitates, s sums up.
 */
const RUNS = [
  { name: "round-robin, 12 turns", method: "round-robin", reference: 58, serial: `c${"tttl".repeat(3)}ttts` },
  { name: "round-robin, agreed after 6", method: "round-robin", agree: true, reference: 35, serial: "ctttltttls" },
  { name: "popcorn, 12 turns", method: "popcorn", reference: 66, serial: `c${"tl".repeat(10)}tts` },
  { name: "orchestrator, 12 turns", method: "orchestrator", reference: 93, serial: `c${"ft".repeat(12)}s` },
  { name: "parallel, 12 turns", method: "parallel", reference: 58, share: 1 / 4 },
];

export default async function () {
  console.log(
    "The real Claude Code, 3 generated personas, and a scripted model that takes 2 s (strong) or 0.5 s (light).",
  );
  console.log("The baseline makes the reference's calls in series, each in a fresh client with the whole transcript.");
  for (const { name, method, agree = false, reference, share = 1 / 2, serial } of RUNS) {
    const speaker = ({ name, turn }) => speech(name, turn, { speech: SPEECH, assent: agree });
    const script = debate({ speaker, moderator: () => ruling({ agreement: agree ? 0.95 : 0.3 }) });
    const ours = await measure(script, async (place) => {
      const { turns } = await room(place, "Should we move our tooling to Bun?", "--method", method);
      if (turns !== (agree ? 6 : 12)) throw new Error(`${name} took ${turns} turns.`);
    });
    report(name, ours.seconds, { unit: "s", limit: reference * share, detail: ours.detail });
    if (!serial) continue;
    const baseline = await measure(
      () => raw(say(SPEECH)),
      (place) => inSeries(place, serial),
    );
    report("  baseline", baseline.seconds, { unit: "s", detail: baseline.detail });
  }
  for (const turns of [12, 120]) await overhead(turns);
}

async function measure(script, work) {
  const place = await realStage((request) =>
    sleep(/haiku/.test(request.model) ? 500 : 2000).then(() => script(request)),
  );
  const start = performance.now();
  await work(place);
  const seconds = (performance.now() - start) / 1000;
  await place.stop();
  const bytes = place.calls.reduce((sum, { prompt }) => sum + Buffer.byteLength(prompt), 0);
  return { seconds, detail: `${serialCalls(place.calls)} serial calls, ${Math.round(bytes / 1000)} KB of new input` };
}

/** As lean a client as our seats get, so that only the way of calling it differs. */
async function inSeries(place, calls) {
  const lean = [
    "--tools=",
    "--system-prompt=Debate.",
    "--strict-mcp-config",
    "--no-session-persistence",
    "--disable-slash-commands",
  ];
  let input = "Should we move our tooling to Bun?";
  for (const kind of calls) {
    const { stdout } = await place.exec("claude", ["-p", `--model=${kind === "l" ? "haiku" : "opus"}`, ...lean], {
      input,
      reject: true,
    });
    if (kind === "t") input += `\n\n${stdout}`;
  }
}

/** From one turn's answer to the next turn's request: our work, and the client's too. */
async function overhead(turns) {
  const place = await realStage(debate({ speaker: ({ name, turn }) => speech(name, turn, { speech: SPEECH }) }));
  await room(place, "Bun?", "--max-turns", `${turns}`);
  await place.stop();
  const spoken = place.calls.filter(({ job }) => job === "speaker").slice(3);
  const gaps = spoken.slice(1).map(({ began }, index) => began - spoken[index].ended);
  report(`overhead a turn, ${turns} turns`, median(gaps), { unit: "ms", limit: 100 });
}
