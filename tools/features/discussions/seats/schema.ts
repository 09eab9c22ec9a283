import * as v from "valibot";
import { oneLine } from "../../../platform/text.ts";
import { SeatFailure } from "./failure.ts";
import { jsonObject } from "./processes.ts";

const LINE = v.pipe(
  v.string(),
  v.transform((value) => oneLine(value)),
);

/** The parts of a valibot schema that answers use. */
interface Node {
  type: string;
  entries?: Record<string, Node>;
  item?: Node;
  wrapped?: Node;
  options?: string[];
  pipe?: { description?: string }[];
}

/** A field with the words that tell the model what belongs in it. */
export function field<T>(schema: v.GenericSchema<T>, meaning: string): v.GenericSchema<T> {
  return v.pipe(schema, v.description(meaning));
}

/** Text that may be empty. It comes as one line, so that it cannot pass for a line of ours wherever it is shown. */
export function text(meaning: string): v.GenericSchema<string> {
  return field(LINE, meaning);
}

/** One line that must say something. */
export function words(meaning: string): v.GenericSchema<string> {
  return field(v.pipe(LINE, v.nonEmpty("must not be empty")), meaning);
}

/** Text that must say something, and keeps its lines. */
export function passage(meaning: string): v.GenericSchema<string> {
  return field(v.pipe(v.string(), v.trim(), v.nonEmpty("must not be empty")), meaning);
}

/** The strict JSON Schema that every client accepts. It leaves out ranges and lengths, which `parseAnswer` checks. */
export function jsonSchema(schema: v.GenericSchema | Node): Record<string, unknown> {
  const { type, entries, item, wrapped, options, pipe } = schema as Node;
  const description = pipe?.findLast((step) => step.description)?.description;
  if (wrapped) return { anyOf: [jsonSchema(wrapped), { type: "null" }], description };
  if (options) return { type: "string", enum: options, description };
  if (!entries) return { type, items: item && jsonSchema(item), description };

  const properties = Object.fromEntries(
    Object.entries(entries).map(([key, entry]) => [key, jsonSchema(entry)]),
  );
  return {
    type,
    properties,
    required: Object.keys(entries),
    additionalProperties: false,
    description,
  };
}

/** Not every client checks an answer against the schema, so each is checked here. */
export function parseAnswer<T>(schema: v.GenericSchema<T>, answer: unknown): T {
  const value =
    typeof answer === "string"
      ? jsonObject(answer.slice(answer.indexOf("{"), answer.lastIndexOf("}") + 1))
      : answer;
  if (value === undefined || value === null)
    throw new SeatFailure("unusable", "the reply held no structured answer");

  const result = v.safeParse(schema, value);
  if (result.success) return result.output;

  const problems = result.issues.map(
    (issue) => `${v.getDotPath(issue) ?? "the answer"}: ${issue.message}`,
  );
  throw new SeatFailure(
    "unusable",
    `the answer did not fit its schema (${problems.slice(0, 5).join("; ")})`,
  );
}
