const MONTHS =
  "january february march april may june july august september october november december".split(
    " ",
  );
const WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split(" ");
const LEAD_INS = ["on", "update", "updated"];

/** Of a text's shape, in which M is a month's name, D a number up to 31 and Y a year. */
const WHOLE_DATE =
  /^(?:Y[-/.]D[-/.]D(?:w[Dn]:[\w:.+-]*)?|D[-/.]D[-/.]Y|(?:M\.? D|D[ -](?:of )?M\.?),?[ -]Y)(?![\w/]|[-.]\w)/;
/** Without its day or its year, a date is only one where it labels the text. */
const LABEL_DATE = /^(?:M\.? [DY]|D M|D\/D\/[Dn])(?: ?[:\])]| [—–-] )/;

/** Whether a text starts with a date. One that runs on into a name, as in 2026-02-01_run/log.txt, is a path. */
export function startsWithDate(text: string): boolean {
  if (!/^\D{0,30}\d/.test(text)) return false;
  const shape = text
    .slice(0, 60)
    .toLowerCase()
    .replace(/\d+(?:st|nd|rd|th)?|[a-z]+/g, classify)
    .replace(/^(?:L[.,:]* )+/, "");
  return WHOLE_DATE.test(shape) || LABEL_DATE.test(shape);
}

function classify(word: string): string {
  const number = Number.parseInt(word, 10);
  if (number >= 0)
    return number >= 1900 && number < 2100 ? "Y" : number >= 1 && number <= 31 ? "D" : "n";
  const abbreviates = (name: string): boolean => word.length >= 3 && name.startsWith(word);
  if (MONTHS.some(abbreviates)) return "M";
  if (WEEKDAYS.some(abbreviates) || LEAD_INS.includes(word)) return "L";
  return word === "of" ? word : "w";
}
