export const THREE = ["security", "performance", "reliability"];
export const FIVE = [...THREE, "numerics", "statistics"];

export const answer = (parts = {}) => ({ review: null, votes: [], replies: [], missingExpertise: "", ...parts });

export const finding = (title, more = {}) => ({
  severity: "major",
  title,
  detail: `Why "${title}" matters.`,
  fix: `Mend "${title}".`,
  file: "src/cache.ts",
  line: 1,
  quote: "const cache = new Map();",
  ...more,
});

export const review = (findings, more = {}) => ({
  summary: "I read all of the target, and followed each value from where it is made to where it is used. ".repeat(3),
  findings,
  doneWell: ["It is short."],
  recommendations: [],
  earlier: [],
  ...more,
});

/** What a member is being asked for, and about which findings. */
export function asking({ all }) {
  const requests =
    /Write your review\.|Cross-examine these.*\n.*\n.*|The authors have replied.*|Members have written.*/g;
  const last = all.match(requests).at(-1);
  const phase = { W: "review", C: "vote", T: "revote", M: "reply" }[last[0]];
  return { phase, ids: last.match(/F\d\.\d+/g) ?? [] };
}

/**
 * A panel in which each member raises one major finding and all agree. Any part may answer instead: `member` for a
 * whole answer, `review` for a review, `vote` and `reply` for one finding.
 */
export function panel(parts = {}) {
  const member = (request) => {
    const { name } = request;
    const { phase, ids } = asking(request);
    if (phase === "review") return answer({ review: parts.review?.(request) ?? review([finding(`Fault of ${name}`)]) });
    const reply = (id) => ({ message: `${name} on ${id}.`, decision: "maintain", revised: null, ...parts.reply?.(id) });
    if (phase === "reply") return answer({ replies: ids.map((id) => ({ finding: id, ...reply(id) })) });
    const usual = (id) => ({
      counter: "It may be rare.",
      reason: `${name} checked ${id}.`,
      vote: "agree",
      apart: false,
    });
    return answer({ votes: ids.map((id) => ({ finding: id, ...usual(id), ...parts.vote?.(name, id, phase) })) });
  };
  const nominee = (name) => ({
    name,
    role: `Judge of ${name}`,
    perspective: `Sees ${name}.`,
    hope: `News of ${name}.`,
  });
  const usual = { member, nominator: () => ({ members: THREE.map(nominee) }), clerk: () => ({ groups: [] }) };
  return async (request) => (await parts[request.job]?.(request)) ?? usual[request.job](request);
}

export async function committee(place, ...args) {
  const { stdout, stderr, exitCode } = await place.kit("committee", "--json", ...args);
  if (!stdout) throw new Error(stderr);
  const result = JSON.parse(stdout);
  return { ...result, stderr, exitCode, text: result.report && place.read(result.report) };
}

export const approved = (members = THREE) => ["--members", members.join(), "--yes"];
export const standings = ({ findings }) => Object.fromEntries(findings.map(({ id, standing }) => [id, standing]));
export const sectionOf = (text, title) => text.split(/^## /m).find((part) => part.startsWith(`${title}\n`));
