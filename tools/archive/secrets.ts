import { lintSource } from "@secretlint/core";
import { creator } from "@secretlint/secretlint-rule-preset-recommend";

export interface Secret {
  line: number;
  /** What kind of secret it is. Never its value. */
  kind: string;
  range: readonly [number, number];
}

const config = {
  rules: [
    {
      id: creator.meta.id,
      rule: creator,
      // Archived text is not ours, so a comment in it may not switch the scan off.
      rules: [{ id: "@secretlint/secretlint-rule-filter-comments", disabled: true }],
    },
  ],
};

export async function findSecrets(content: string): Promise<Secret[]> {
  const { messages } = await lintSource({
    source: { content, filePath: "message.md", ext: ".md", contentType: "text" },
    options: { config, noPhysicFilePath: true },
  });
  return messages.map(({ loc, messageId, range }) => ({ line: loc.start.line, kind: messageId, range }));
}

/** One line for each secret in a file, which names its place and not its value. */
export async function secretProblems(path: string, content: string): Promise<string[]> {
  return (await findSecrets(content)).map(
    ({ line, kind }) =>
      `${path}:${line}: this looks like a secret (${kind}). Keep the file out of the commit, and replace the secret.`,
  );
}
