/** An executor's report in its format. */
export const report = (result = "Done.", signal = "None.") =>
  `Result: ${result}\nChanges: See the diff.\nVerification: The tests pass.\nEvidence: The log.\nUncertainty: One machine.\nEscalation Signal: ${signal}`;

export const BLOCK = "The gain is not shown.\nB1: The baseline ran with a cold cache.\nVerdict: REQUEST CHANGES";
export const STILL_OPEN = "B1: open. The order of the runs is the same.\nVerdict: REQUEST CHANGES";
export const RESOLVED = "B1: resolved. Both sides are warm in the new log.\nFiles: none\nVerdict: APPROVE";
export const APPROVE = "The claim holds.\nFiles: none\nVerdict: APPROVE";
export const ruling = (verdict, text = "I read both sides.") =>
  `${text}\nReversed by: a new trace.\nVerdict: ${verdict}`;

export const stateFile = ({ facts = [], next = "Measure the lookup." } = {}) =>
  `# Project state\n\n## Goal\nA faster lookup.\n\n## Established facts\n${facts.map((fact) => `- ${fact}\n`).join("")}\n## Next highest-value action\n${next}\n`;
