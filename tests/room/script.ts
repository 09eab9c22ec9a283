export const NAMES = ["Builder", "Operator", "Sceptic", "Tester", "Newcomer", "Buyer", "Auditor", "Writer"];

export const speech = (name, turn, more = {}) => ({
  speech: `${name} speaks, number ${turn + 1}.`,
  position: `${name} holds view ${turn + 1}.`,
  objection: more.assent ? "" : `${name} doubts point ${turn + 1}.`,
  assent: false,
  ...more,
});

export const ruling = (more = {}) => ({
  reason: "Weighed.",
  agreement: 0.95,
  over: false,
  next: "",
  direction: "",
  ...more,
});

/** A debate in which nobody gives way, unless `parts` answers for a job instead. */
export function debate(parts = {}) {
  const usual = {
    casting: ({ all }) => ({
      personas: NAMES.slice(0, Number(/Choose exactly (\d)/.exec(all)[1])).map((name) => ({
        name,
        description: `Checks what a ${name.toLowerCase()} checks.`,
      })),
    }),
    speaker: ({ name, turn }) => speech(name, turn),
    moderator: () => ruling(),
    synthesis: () => ({
      answer: "It turns on the cache.",
      keyPoints: ["It is a map, src/cache.ts:1."],
      nextStep: "Time it.",
    }),
  };
  return async (request) => (await parts[request.job]?.(request)) ?? usual[request.job](request);
}

export const assenting = ({ name, turn }) => speech(name, turn, { assent: true });

export async function room(place, ...args) {
  const result = await place.kit("room", "--json", ...args);
  if (!result.stdout) throw new Error(result.stderr);
  return { ...JSON.parse(result.stdout), exitCode: result.exitCode, stderr: result.stderr };
}

export const of = (place, job) => place.calls.filter((call) => call.job === job);
export const speakers = (place) => place.entries().flatMap(({ data }) => data.ballot?.speaker ?? []);
