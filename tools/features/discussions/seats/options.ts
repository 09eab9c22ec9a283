import * as v from "valibot";
import { CLIENTS } from "../../../core/protocol/names.ts";
import { UsageError } from "../../../platform/errors.ts";

/** A number in a range, also as the text of a flag. */
export function numberFrom(
  min: number,
  max: number,
  whole = false,
): v.GenericSchema<unknown, number> {
  const rule = `must be a ${whole ? "whole " : ""}number from ${min} to ${max}`;
  const read = (value: unknown): unknown =>
    typeof value === "string" && value.trim() ? Number(value.replace(/^\$/, "")) : value;
  const fits = (value: number): boolean =>
    value >= min && value <= max && (!whole || Number.isInteger(value));
  return v.pipe(v.unknown(), v.transform(read), v.number(rule), v.check(fits, rule));
}

export function oneOf<const T extends readonly string[]>(
  choices: T,
): v.GenericSchema<string, T[number]> {
  const rule = `must be one of: ${choices.join(", ")}`;
  const plain = (word: string): string => word.toLowerCase().replace(/[\s_-]/g, "");
  const spelt = (word: string): string =>
    choices.find((choice) => plain(choice) === plain(word)) ?? word;
  return v.pipe(v.string(rule), v.transform(spelt), v.picklist(choices, rule));
}

export const TEXT = v.pipe(v.string("must be text"), v.trim(), v.nonEmpty("must not be empty"));
export const SWITCH = v.boolean("must be true or false");

/** The options that a debate and a panel share. */
export const SEAT_OPTIONS = {
  client: oneOf(CLIENTS),
  model: TEXT,
  budget: numberFrom(0.001, 10_000),
  web: SWITCH,
};

/** Checks options that may each be left out. Those that are come back absent, never as undefined. */
export function readOptions<T extends v.ObjectEntries>(entries: T, given: object) {
  const present = Object.fromEntries(
    Object.entries(given).filter(([, value]) => (value ?? undefined) !== undefined),
  );
  const unknown = `is not an option. The options are: ${Object.keys(entries).join(", ")}`;
  const result = v.safeParse(v.partial(v.strictObject(entries, unknown)), present);
  if (result.success) return result.output;

  throw new UsageError(
    result.issues.map((issue) => `${v.getDotPath(issue)} ${issue.message}.`).join("\n"),
  );
}
