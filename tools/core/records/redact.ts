import type { Project } from "../../platform/project.ts";
import { pathHider } from "./places.ts";

const MASK = "[secret masked]";

const SECRET_NAME =
  /(?:SECRETS?|PASSW(?:OR)?D|PASSPHRASE|CREDENTIALS?|APIKEY|(?:^|_)(?:TOKEN|KEY|PASS|PAT|AUTH|DSN)|TOKEN$)(?:_|$)/i;
/** A shorter value gives little away, and masking it would garble ordinary words and numbers. */
const MIN_SECRET_LENGTH = 6;
const ASSIGNMENT = /\b([A-Z][A-Z\d_]{2,80})=(["']?)([^\s"'$`;&|(<[][^\s"'`;&|]*)/g;

export interface Redactor {
  /** Masks secrets. */
  mask(text: string): string;
  /** Masks secrets, and replaces absolute paths. */
  redact(text: string): string;
}

/** What the archive knows beyond the texts: worktrees that may be gone, and words that held a secret. */
interface Known {
  roots?: string[];
  secrets?: string[];
}

/** What must be done to `texts` before they leave the private archive. */
export async function redactorFor(
  project: Project,
  texts: string[],
  { roots = [], secrets = [] }: Known = {},
): Promise<Redactor> {
  const { maskerFor } = await import("../archive/secrets.ts");
  const scan = await maskerFor(texts);
  const maskVariables = variableMasker(texts);
  const hidePaths = pathHider(project, roots);

  const mask = (text: string): string => maskVariables(scan.mask(maskAll(text, secrets)));
  return { mask, redact: (text) => hidePaths(mask(text)) };
}

/** Masks the values of variables with names such as API_TOKEN: this process's, and those that the texts assign. */
export function variableMasker(texts: string[] = []): (text: string) => string {
  const assigned = texts.flatMap((text) =>
    [...text.matchAll(ASSIGNMENT)].map(([, name, , value]) => [name, value]),
  );
  const values = [...Object.entries(process.env), ...assigned]
    .filter(
      ([name = ""]) => SECRET_NAME.test(name) && !/_(?:FILE|PATH|DIR|SOCK|NAME|TYPE)$/i.test(name),
    )
    .flatMap(([, value = ""]) => [value, ...value.split(/\r?\n/)])
    .filter((value) => value.trim().length >= MIN_SECRET_LENGTH);
  const longestFirst = [...new Set(values)].sort((a, b) => b.length - a.length);

  return (text) => maskAll(text, longestFirst);
}

/** A copy of a JSON value in which `change` has been applied to every text. */
export function mapTexts<T>(value: T, change: (text: string) => string): T {
  return JSON.parse(JSON.stringify(value), (_key, item) =>
    typeof item === "string" ? change(item) : item,
  );
}

export function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

function maskAll(text: string, secrets: string[]): string {
  return secrets.reduce((masked, secret) => masked.replaceAll(secret, MASK), text);
}
