import { maskerFor } from "../../../core/archive/secrets.ts";

/** A copy of a JSON value without the secrets in its strings. A review may well quote the key that it warns of. */
export async function redact<T>(value: T): Promise<{ clean: T; removed: number }> {
  const strings: string[] = [];
  const json = JSON.stringify(value, (_, each: unknown) => {
    if (typeof each === "string") strings.push(each);
    return each;
  });
  const { count, mask } = await maskerFor(strings);
  return {
    clean: JSON.parse(json, (_, each: unknown) => (typeof each === "string" ? mask(each) : each)),
    removed: count,
  };
}
