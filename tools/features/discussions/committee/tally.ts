import { bySeverity, isSerious, type Severity } from "./answers.ts";
import { type DebatedFinding, newDebatedFinding, type PanelState } from "./state.ts";

export type FindingStanding = "agreed" | "majority" | "contested" | "withdrawn";
export type EarlierStatus = "resolved" | "open" | "disputed" | "unclear";

export interface VoteCount {
  standing: FindingStanding;
  agree: string[];
  disagree: string[];
  /** Present, and abstained or did not vote. */
  silent: string[];
}

export type Counted = DebatedFinding & VoteCount;

/** A finding of an earlier report. */
export interface EarlierFinding {
  id: string;
  severity: Severity;
  title: string;
  detail: string;
}

export interface Rechecked extends EarlierFinding {
  progress: EarlierStatus;
  views: { member: string; status: string; reason: string }[];
}

export interface Tally {
  /** Gravest first. */
  items: Counted[];
  earlier: Rechecked[];
}

/** A vote counts even if its member left afterwards. A member who is present and silent counts as not agreeing. */
export function count(
  stances: DebatedFinding["stances"],
  present: string[],
  duplicates: DebatedFinding["duplicates"] = [],
): VoteCount {
  const who = (wanted: string): string[] =>
    [...stances]
      .filter(([, { vote }]) => vote === wanted)
      .map(([name]) => name)
      .sort();

  const agree = who("agree");
  const disagree = who("disagree");
  const silent = present.filter((name) => !agree.includes(name) && !disagree.includes(name));
  const against = disagree.length + silent.length;
  const carried = present.length > 1 && agree.length > Math.max(1, against);
  // One author cannot withdraw what another has raised too and has had no say on.
  const held = agree.length > 0 || duplicates.some(({ author }) => !stances.has(author));
  const standing = carried
    ? against === 0
      ? "agreed"
      : "majority"
    : held
      ? "contested"
      : "withdrawn";

  return { standing, agree, disagree, silent };
}

export function tally(state: PanelState, present: string[], earlier: EarlierFinding[]): Tally {
  const items = state.items
    .flatMap(unbury)
    .map((item) => ({ ...item, ...count(item.stances, present, item.duplicates) }));
  return {
    items: items.sort(
      (a, b) => bySeverity(a.finding, b.finding) || b.agree.length - a.agree.length,
    ),
    earlier: earlier.map((finding) => recheck(finding, state)),
  };
}

/** What must be fixed, and the critical findings that someone must rule on. Each list has the gravest first. */
export function consequences({ items, earlier }: Tally) {
  const claims = [
    ...items
      .filter(({ standing }) => standing !== "withdrawn")
      .map(({ finding, standing }) => ({ ...finding, carried: standing !== "contested" })),
    ...earlier
      .filter(({ progress }) => progress !== "resolved")
      .map((finding) => ({ ...finding, fix: undefined, carried: finding.progress === "open" })),
  ].sort(bySeverity);
  const serious = claims.filter(isSerious);
  return {
    serious,
    blocking: serious.filter(({ carried }) => carried),
    escalating: serious.filter(({ carried, severity }) => !carried && severity === "critical"),
  };
}

/** An author may soften a finding, but not the duplicates of members who did not go along with that. */
function unbury(item: DebatedFinding): DebatedFinding[] {
  const graver = item.duplicates.filter(
    (same) => bySeverity(same, item.finding) < 0 && item.stances.get(same.author)?.vote !== "agree",
  );
  return [
    { ...item, duplicates: item.duplicates.filter((same) => !graver.includes(same)) },
    ...graver.map(newDebatedFinding),
  ];
}

/** As with new findings, one voice settles nothing. */
function recheck(finding: EarlierFinding, { members, reviews }: PanelState): Rechecked {
  const views = members.flatMap(({ name }) => {
    const view = reviews.get(name)?.earlier.find(({ id }) => id === finding.id);
    return view ? { member: name, status: view.status, reason: view.reason } : [];
  });

  const [resolved = 0, open = 0] = ["resolved", "open"].map(
    (word) => views.filter(({ status }) => status === word).length,
  );
  if (open > Math.max(1, resolved)) return { ...finding, views, progress: "open" };
  if (open > 0 && resolved > 0) return { ...finding, views, progress: "disputed" };

  return { ...finding, views, progress: resolved > 1 ? "resolved" : "unclear" };
}
