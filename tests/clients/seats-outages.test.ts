import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "vitest";
import { assenting, debate, of, room } from "../room/script.ts";
import { FILES, raw } from "../support/seats.ts";
import { canaries, SEAT_CLIENTS, SHORT, seatStage } from "./seats-stage.ts";

const IN_TWO_HOURS = Math.round(Date.now() / 1000) + 7200;
const refusal = (status, type, message, headers = {}, more = {}) => ({
  status,
  headers,
  error: { type, message, ...more },
});
const LONG_WAIT = refusal(429, "rate_limit_error", "Rate limit reached", { "retry-after": "7200" });

// These tests mostly wait, so they run at once.
test.concurrent.for([
  ["claude", 529],
  ["claude", 503],
  ["codex", 503],
  ["opencode", 503],
])(
  "%s outlasts 40 s of status %i, with a line of progress",
  { timeout: 240_000 },
  async ([client, status], { expect, onTestFinished }) => {
    const place = await seatStage(client, debate(), FILES, onTestFinished);
    let began = 0;
    place.provider.outage = () => {
      began ||= Date.now();
      return Date.now() - began < 40_000 && refusal(status, "overloaded_error", "Overloaded");
    };

    const result = await room(place, "Bun?", ...SHORT);
    expect(result).toMatchObject({ turns: 2, absent: [], summarised: true });
    expect(result.stderr).toMatch(/^Builder: .*Retrying in \d+ s\.$/m);
  },
);

test.concurrent.for([
  [
    "claude",
    "a plan's limit",
    refusal(429, "rate_limit_error", "Limit", {
      "anthropic-ratelimit-unified-status": "rejected",
      "anthropic-ratelimit-unified-reset": `${IN_TWO_HOURS}`,
      "anthropic-ratelimit-unified-representative-claim": "five_hour",
    }),
  ],
  ["claude", "a wait of two hours", LONG_WAIT],
  ["codex", "a plan's limit", refusal(429, "usage_limit_reached", "Limit", {}, { resets_at: IN_TWO_HOURS })],
  ["codex", "a wait of two hours", LONG_WAIT],
  ["opencode", "a wait of two hours", LONG_WAIT],
])(
  "in %s, %s ends the command at once with its reset time, and --resume goes on",
  async ([client, _, limit], { expect, onTestFinished }) => {
    const place = await seatStage(client, debate(), FILES, onTestFinished);
    if (client === "claude")
      Object.assign(place.env, { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: "dummy" });
    place.provider.outage = () => of(place, "speaker").length === 2 && limit;

    const { exitCode, stderr } = await place.kit("room", "Bun?", ...SHORT);
    expect(stderr).toMatch(/reached a usage limit \(.*\d:\d\d.*To continue: .* room --resume room-\w+$/);
    expect([exitCode, place.provider.refused]).toEqual([1, 1]);

    place.provider.outage = () => undefined;
    expect(await room(place, "--resume")).toMatchObject({ turns: 2, summarised: true });
    expect(of(place, "speaker")).toHaveLength(2);
  },
);

/** Codex with a ChatGPT login that is due for renewal, and a login server on loopback that gives this answer. */
async function withOldLogin(status, answer, onTestFinished) {
  const place = await seatStage("codex", debate({ speaker: assenting }), FILES, onTestFinished);
  const login = createServer((_, response) => response.writeHead(status).end(JSON.stringify(answer)));
  await once(login.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void login.close());

  const token = tokenExpiring(1);
  const tokens = { id_token: token, access_token: token, refresh_token: "dummy", account_id: "dummy" };
  const config = place.home.read(".codex/config.toml").replace(/^env_key.*/m, "requires_openai_auth = true");
  place.home.write(".codex/auth.json", JSON.stringify({ tokens, last_refresh: "2020-01-01T00:00:00Z" }));
  place.home.write(".codex/config.toml", `chatgpt_base_url = "${place.provider.url}"\n${config}`);
  place.env.CODEX_REFRESH_TOKEN_URL_OVERRIDE = `http://127.0.0.1:${login.address().port}`;
  return place;
}

function tokenExpiring(exp) {
  return `e30.${Buffer.from(JSON.stringify({ exp })).toString("base64url")}.dummy`;
}

test.concurrent("a login that a Codex seat renews is saved for the user, also beside personal rules", async ({
  expect,
  onTestFinished,
}) => {
  const token = tokenExpiring(IN_TWO_HOURS);
  const place = await withOldLogin(
    200,
    { id_token: token, access_token: token, refresh_token: "renewed" },
    onTestFinished,
  );
  place.home.write(".codex/AGENTS.md", "CANARY rules");

  const result = await room(place, "Bun?", ...SHORT.with(-1, "4"));
  expect([result.outcome, canaries(place)]).toEqual(["consensus", []]);
  expect(JSON.parse(place.home.read(".codex/auth.json")).tokens.refresh_token).toBe("renewed");
});

test.concurrent("Codex's expired refresh token ends the command at once, with the remedy", async ({
  expect,
  onTestFinished,
}) => {
  const place = await withOldLogin(401, { error: { code: "refresh_token_expired" } }, onTestFinished);
  place.provider.outage = () => refusal(401, "invalid_request_error", "Expired");

  const { exitCode, stderr } = await place.kit("room", "Bun?", ...SHORT);
  expect(stderr).toMatch(/codex is not logged in \(.*refresh token has expired.*Run "codex login"/);
  expect([exitCode, /Try 2|Retrying/.test(stderr)]).toEqual([1, false]);
});

// These have deadlines to meet, so they come last, once the other clients have started.
test.concurrent.for(Object.keys(SEAT_CLIENTS))(
  "in %s, the requests of an answer that never came are paid for",
  async (client, { expect, onTestFinished }) => {
    const reads = 4;
    const speaker = (asked) => {
      if (asked.name !== "Builder") return assenting(asked);
      if (asked.turn < reads) return raw(SEAT_CLIENTS[client].look([`file-${asked.turn}`]));
      return new Promise(() => {});
    };
    const place = await seatStage(client, debate({ speaker }), FILES, onTestFinished);
    place.env.FOUR_POWERS_SEAT_SECONDS = `60,60,${{ claude: 10, codex: 15, opencode: 45 }[client]}`;

    const result = await room(place, "Bun?", ...SHORT);
    const output = place.entries().reduce((sum, { tokens }) => sum + (tokens?.output ?? 0), 0);
    const testers = place.entries().find(({ agent }) => agent === "Tester");
    expect(result.absent).toEqual(["Builder"]);
    expect(output).toBe((reads + 1) * testers.tokens.output);
    expect(result.cost).toBeGreaterThan(2 * testers.data.spend.dollars);
  },
);
