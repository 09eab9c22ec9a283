import { lintSource } from "@secretlint/core";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import type { Finding } from "../platform/findings.ts";
import { lineAt } from "../platform/jsonc.ts";

export interface Secret {
  line: number;
  /** What kind of secret it is. Never its value. */
  kind: string;
  range: readonly [number, number];
}

const config = {
  // Archived text is not ours, so a comment in it may not switch the scan off.
  rules: rules
    .filter(({ meta }) => !meta.id.endsWith("filter-comments"))
    .map((rule) => ({ id: rule.meta.id, rule, options: { enableIDScanRule: true } })),
};

/** Common tokens that the preset does not know. */
const MORE = {
  "Hugging Face token": /\bhf_[A-Za-z]{34}\b/g,
  "Google API key": /\bAIza[\w-]{35}(?![\w-])/g,
  "GitLab token": /\bglpat-[\w.-]{20,}/g,
  "Stripe key": /\b[rs]k_live_[A-Za-z\d]{24,}/g,
  "JSON web token": /(?<![\w-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}/g,
};

export async function findSecrets(content: string): Promise<Secret[]> {
  const { messages } = await lintSource({
    source: { content, filePath: "message.md", ext: ".md", contentType: "text" },
    options: { config, noPhysicFilePath: true },
  });
  const known = messages.map(({ loc, messageId, range }) => ({ line: loc.start.line, kind: messageId, range }));
  const more = Object.entries(MORE).flatMap(([kind, pattern]) =>
    [...content.matchAll(pattern)].map(
      ({ index, 0: { length } }): Secret => ({ line: lineAt(content, index), kind, range: [index, index + length] }),
    ),
  );
  return [...known, ...more].sort((a, b) => a.range[0] - b.range[0]);
}

/** Names the place of each secret in a file, and never its value. */
export async function secretFindings(file: string, content: string): Promise<Finding[]> {
  const remedy = "Keep the file out of the commit, and replace the secret.";
  const secrets = await findSecrets(content);
  return secrets.map(({ line, kind }) => ({ file, line, problem: `this looks like a secret (${kind})`, remedy }));
}
