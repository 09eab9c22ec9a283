import type { Finding } from "../../platform/findings.ts";
import { lineAt } from "../../platform/jsonc.ts";

export interface Secret {
  line: number;
  /** What kind of secret it is. Never its value. */
  kind: string;
  range: readonly [number, number];
}

export interface Masker {
  /** How many different secrets the scan found. */
  count: number;
  mask(text: string): string;
}

const MASK = "[secret masked]";
/** Each scan has a fixed cost, so texts are scanned together. */
const BATCH = 2 ** 20;
/** A shorter start of a secret gives nothing away, and may well be an ordinary word. */
const MIN_CUT = 6;

/** Every secret that the scan knows has one of these. Most claims have none, and the scanner is slow to load. */
const MAY_HOLD_SECRET = /\S{16}|:\/\/|PRIVATE KEY|xox|xapp-|token/i;

/** Also a short key, one that is cut off, and one whose lines have a prefix, as in a diff or a quotation. */
const PRIVATE_KEY = new RegExp(
  [
    "-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----",
    "(?:(?!-----END)[^]){0,200}?[A-Za-z\\d+/]{40,}",
    "(?:[^]{1,16}?[A-Za-z\\d+/]{40,})*",
    "(?:[^]{0,120}?-----END [A-Z ]{0,40}-----)?",
  ].join(""),
  "g",
);

/** Common tokens that the preset does not know. */
const MORE = {
  "private key": PRIVATE_KEY,
  "Anthropic key": /\bsk-ant-[a-z]+\d\d-[\w-]{20,}/g,
  "OpenAI key": /\bsk-(?:proj|svcacct|admin)-[\w-]{40,}/g,
  "OpenRouter key": /\bsk-or-v\d-[A-Za-z\d]{32,}/g,
  "Bedrock key": /\b(?:ABSK|bedrock-api-key-)[A-Za-z\d+/]{40,}={0,2}/g,
  "model provider's key":
    /\b(?:sk-|gsk_|xai-|pplx-|r8_|nvapi-)(?=[A-Za-z]*\d)[A-Za-z\d]{32,}[\w-]*/g,
  "Google access token": /\bya29\.[\w-]{40,}/g,
  "PyPI token": /\bpypi-AgE[\w-]{50,}/g,
  "Hugging Face token": /\bhf_[A-Za-z]{34}\b/g,
  "Google API key": /\bAIza[\w-]{35}(?![\w-])/g,
  "GitLab token": /\bglpat-[\w.-]{20,}/g,
  "Stripe key": /\b[rs]k_live_[A-Za-z\d]{24,}/g,
  "JSON web token": /(?<![\w-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}/g,
};

export async function findSecrets(content: string): Promise<Secret[]> {
  if (!MAY_HOLD_SECRET.test(content)) return [];

  const { lintSource } = await import("@secretlint/core");
  const preset = await import("@secretlint/secretlint-rule-preset-recommend");
  // Archived text is not ours, so a comment in it may not switch the scan off.
  const rules = preset.rules
    .filter(({ meta }) => !meta.id.endsWith("filter-comments"))
    .map((rule) => ({ id: rule.meta.id, rule, options: { enableIDScanRule: true } }));

  const { messages } = await lintSource({
    source: { content, filePath: "message.md", ext: ".md", contentType: "text" },
    options: { config: { rules }, noPhysicFilePath: true },
  });
  const known = messages.map(({ loc, messageId, range, data }): Secret => {
    // secretlint gives an AWS key a range of the right length, but starts it at the key's label.
    const key = messageId === "AWSSecretAccessKey" && (data as { KEY: string }).KEY;
    const shift = key ? content.indexOf(key, range[0]) - range[0] : 0;
    return { line: loc.start.line, kind: messageId, range: [range[0] + shift, range[1] + shift] };
  });

  const more = Object.entries(MORE).flatMap(([kind, pattern]) =>
    [...content.matchAll(pattern)].map(
      ({ index, 0: { length } }): Secret => ({
        line: lineAt(content, index),
        kind,
        range: [index, index + length],
      }),
    ),
  );

  // A key that two rules know is one secret, and the longer match has all of it.
  const found = [...known, ...more].sort(
    (a, b) => a.range[0] - b.range[0] || b.range[1] - a.range[1],
  );
  return found.filter(({ range }, i) => range[0] !== found[i - 1]?.range[0]);
}

/** Names the place of each secret in these files, and never its value. */
export async function secretsInFiles(
  files: { file: string; content: string }[],
): Promise<Finding[]> {
  const remedy = "Keep the file out of the commit, and replace the secret.";
  const findings: Finding[] = [];
  let next = 0;

  for (const { text, starts } of batches(files.map(({ content }) => content))) {
    for (const { kind, range } of await findSecrets(text)) {
      const at = starts.findLastIndex((start) => start <= range[0]);
      const { file = "", content = "" } = files[next + at] ?? {};
      const line = lineAt(content, range[0] - (starts[at] ?? 0));
      findings.push({ file, line, problem: `this looks like a secret (${kind})`, remedy });
    }
    next += starts.length;
  }
  return findings;
}

/** Scans the texts. What it finds in one is masked in all, also where the scan would not know it out of context. */
export async function maskerFor(texts: string[]): Promise<Masker> {
  const secrets = new Set<string>();
  for (const { text } of batches(texts))
    for (const { range } of await findSecrets(text)) secrets.add(text.slice(...range));
  if (secrets.size === 0) return { count: 0, mask: (text) => text };

  const needles = [...new Set([...secrets].flatMap((secret) => [secret, ...keysIn(secret)]))];
  // A pattern has a limit on its size. What is longer is masked key by key.
  const usable = needles
    .filter(({ length }) => length <= 10_000)
    .sort((a, b) => b.length - a.length);
  const whole = new RegExp(usable.map(RegExp.escape).join("|") || "(?!)", "g");

  const mask = (text: string): string => {
    const parts = text.split("…");
    const uncut = parts.map((part, i) => (i < parts.length - 1 ? maskCut(part, needles) : part));
    return uncut.join("…").replace(whole, MASK);
  };

  // One that a summary has cut may be found twice: whole, and as its own start.
  const different = [...secrets].sort().filter((secret, i, all) => !all[i + 1]?.startsWith(secret));
  return { count: different.length, mask };
}

/** The texts joined, with the offset at which each starts. */
function* batches(texts: string[]): Generator<{ text: string; starts: number[] }> {
  let batch = { text: "", starts: [] as number[] };
  for (const text of texts) {
    batch.starts.push(batch.text.length);
    batch.text += `${text}\n\n`;
    if (batch.text.length < BATCH) continue;

    yield batch;
    batch = { text: "", starts: [] };
  }
  yield batch;
}

/** The parts of a secret that may be quoted alone: the lines of a private key, or a token less its prefix. */
function keysIn(secret: string): string[] {
  const runs = [/^\S{8,}$/gm, /[\w/+]{20,}/g, /[a-z\d]{20,}/gi].flatMap(
    (pattern) => secret.match(pattern) ?? [],
  );
  return runs.filter((run) => !/^(?:[A-Z_]+|[a-z_/]+)$/.test(run));
}

/** A summary may be cut in the middle of a secret, where no scan would know the rest for one. */
function maskCut(body: string, needles: string[]): string {
  const starts = needles.flatMap((needle) => {
    const head = needle.slice(0, MIN_CUT);
    for (
      let at = body.indexOf(head, body.length - needle.length);
      at >= 0;
      at = body.indexOf(head, at + 1)
    )
      if (needle.startsWith(body.slice(at))) return at;
    return [];
  });
  return starts.length > 0 ? `${body.slice(0, Math.min(...starts))}${MASK}` : body;
}
