import * as v from "valibot";
import { UsageError } from "../../platform/errors.ts";
import { SETTINGS_FILE } from "./layout.ts";

/** An object whose keys are all optional, and where a misspelt key is an error that lists the right ones. */
function section<T extends v.ObjectEntries>(entries: T) {
  const keys = Object.keys(entries).join(", ");
  const isObject = (value: unknown): boolean =>
    typeof value === "object" && value !== null && !Array.isArray(value);
  return v.pipe(
    v.custom<object>(isObject, `must be an object with any of these keys: ${keys}`),
    v.partial(v.strictObject(entries, `is not a setting. The keys here are: ${keys}`)),
  );
}

const COUNT = "must be a whole number above 0";
const count = v.pipe(v.number(COUNT), v.integer(COUNT), v.minValue(1, COUNT));
const flag = v.boolean("must be true or false");
const word = v.pipe(v.string("must be text in quotes"), v.trim(), v.nonEmpty("must not be empty"));
const globs = v.array(word, 'must be a list of globs, such as ["tests/golden/**"]');
const choice = section({ model: word, effort: word });
const models = section({
  executor: choice,
  reviewer: choice,
  "senior-reviewer": choice,
  strong: choice,
  light: choice,
});

const schema = section({
  state: section({ maxLines: count, maxKB: count, maxNextActionLines: count }),
  protected: globs,
  requireReview: globs,
  records: v.picklist(["evidence", "claims"], 'must be "evidence" or "claims"'),
  gates: flag,
  trustManual: flag,
  share: flag,
  models: section({ claude: models, codex: models, opencode: models, copilot: models }),
});

export type WrittenSettings = v.InferOutput<typeof schema>;

export function validateSettings(value: unknown): WrittenSettings {
  const result = v.safeParse(schema, value);
  if (result.success) return result.output;

  const problems = result.issues.map(
    (issue) => `${SETTINGS_FILE}: ${v.getDotPath(issue) ?? "the file"} ${issue.message}.`,
  );
  throw new UsageError(problems.join("\n"));
}
