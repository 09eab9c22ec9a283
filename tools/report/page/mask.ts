import { findSecrets, type Secret } from "../../archive/secrets.ts";

const MASK = "[secret masked]";
/** Each scan has a fixed cost, so texts are scanned together. */
const BATCH = 2 ** 20;
/** A shorter start of a secret gives nothing away, and may well be an ordinary word. */
const MIN_CUT = 6;

export interface Masker {
  /** How many different secrets the scan found. */
  count: number;
  mask(text: string): string;
}

/** Scans the texts. What it finds in one is masked in all, also where the scan would not know it out of context. */
export async function maskerFor(texts: string[]): Promise<Masker> {
  const secrets = new Set<string>();
  for (const batch of batches(texts))
    for (const found of await findSecrets(batch)) secrets.add(secretText(batch, found));
  if (secrets.size === 0) return { count: 0, mask: (text) => text };
  const needles = [...new Set([...secrets].flatMap((secret) => [secret, ...keysIn(secret)]))];
  const literal = (needle: string): string => needle.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  // A pattern has a limit on its size. What is longer is masked key by key.
  const usable = needles.filter(({ length }) => length <= 10_000).sort((a, b) => b.length - a.length);
  const whole = new RegExp(usable.map(literal).join("|") || "(?!)", "g");
  return { count: secrets.size, mask: (text) => maskCut(text.replace(whole, MASK), needles) };
}

function* batches(texts: string[]): Generator<string> {
  let batch = "";
  for (const text of texts) {
    batch += `${text}\n\n`;
    if (batch.length < BATCH) continue;
    yield batch;
    batch = "";
  }
  yield batch;
}

/** The scanner's range for an AWS key starts at the key's label, and so ends before the key does. */
function secretText(text: string, { kind, range: [start, end] }: Secret): string {
  const labelled = kind === "AWSSecretAccessKey" && /^.*?[\w/+=]{40,}/s.exec(text.slice(start, end + 1000));
  return labelled ? labelled[0] : text.slice(start, end);
}

/** The long runs in a secret, such as the lines of a private key or a token less its prefix, but not its label. */
function keysIn(secret: string): string[] {
  const runs = [/[\w/+]{20,}/g, /[a-z\d]{20,}/gi].flatMap((pattern) => secret.match(pattern) ?? []);
  return runs.filter((run) => !/^(?:[A-Z_]+|[a-z_/]+)$/.test(run));
}

/** A summary may be cut in the middle of a secret, where no scan would know the rest for one. */
function maskCut(text: string, needles: string[]): string {
  if (!text.endsWith("…")) return text;
  const body = text.slice(0, -1);
  const starts = needles.flatMap((needle) => {
    const head = needle.slice(0, MIN_CUT);
    for (let at = body.indexOf(head, body.length - needle.length); at >= 0; at = body.indexOf(head, at + 1))
      if (needle.startsWith(body.slice(at))) return at;
    return [];
  });
  return starts.length > 0 ? `${body.slice(0, Math.min(...starts))}${MASK}…` : text;
}
