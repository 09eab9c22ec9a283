import { findSecrets } from "../archive/secrets.ts";

/** A copy of a JSON value without the secrets in its strings. A review may well quote the key that it warns of. */
export async function redact<T>(value: T): Promise<{ clean: T; removed: number }> {
  const strings: string[] = [];
  const json = JSON.stringify(value, (_, each: unknown) => {
    if (typeof each === "string") strings.push(each);
    return each;
  });
  const all = strings.join("\n");
  // A finding that runs over several strings is removed line by line.
  const secrets = (await findSecrets(all)).map(({ range }) => all.slice(...range));
  const lines = [...new Set(secrets.flatMap((secret) => secret.split("\n")))].filter((line) => line.trim().length > 7);
  const scrub = (text: string): string => lines.reduce((rest, line) => rest.replaceAll(line, "(secret removed)"), text);
  const clean: T = JSON.parse(json, (_, each: unknown) => (typeof each === "string" ? scrub(each) : each));
  return { clean, removed: new Set(secrets).size };
}
