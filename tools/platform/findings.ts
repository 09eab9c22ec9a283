export interface Problem {
  line: number;
  problem: string;
  remedy: string;
}

export interface Finding extends Problem {
  file: string;
}

const MAX_SHOWN = 30;

/** The place, the cause and the way out, a line each. An agent pays for a long list on every later turn. */
export function describeFindings(findings: Finding[]): string {
  const lines = findings.map(
    ({ file, line, problem, remedy }) => `${file}:${line}: ${problem}. ${remedy}`,
  );
  const more = lines.length > MAX_SHOWN ? [`And ${lines.length - MAX_SHOWN} more.`] : [];
  return [...lines.slice(0, MAX_SHOWN), ...more].join("\n");
}
