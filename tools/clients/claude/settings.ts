import { join } from "node:path";
import * as v from "valibot";
import { readText } from "../../platform/files.ts";
import { readJson } from "../../platform/json.ts";

export const SETTINGS = ".claude/settings.json";
export const LOCAL_SETTINGS = ".claude/settings.local.json";

const text = v.optional(v.string());
const group = v.object({
  matcher: text,
  hooks: v.optional(v.array(v.object({ command: text, if: text }))),
});
const modes = v.picklist([
  "acceptEdits",
  "auto",
  "bypassPermissions",
  "default",
  "dontAsk",
  "plan",
]);

/** What `doctor` reads, and what shared templates get wrong. The client forgives a bad hook, except before a tool. */
const schema = v.object({
  disableAllHooks: v.optional(v.boolean()),
  allowManagedHooksOnly: v.optional(v.boolean()),
  claudeMdExcludes: v.optional(v.array(v.string())),
  permissions: v.optional(
    v.object({ deny: v.optional(v.array(v.unknown())), defaultMode: v.optional(modes) }),
  ),
  hooks: v.optional(
    v.objectWithRest(
      { PreToolUse: v.optional(v.array(group)) },
      v.fallback(v.array(v.fallback(group, {})), []),
    ),
  ),
});

/** One settings file. Of two that set the same key, the earlier in a list wins. */
export type Layer = v.InferOutput<typeof schema> & { path: string; fault?: string };

/** As the client reads it: for one fault, it drops the whole file. */
export function readLayer(path: string): Layer {
  const json = readJson(path);
  if (json === undefined)
    return { path, fault: readText(path)?.trim() && "a comment, a stray comma or other bad JSON" };
  const { success, output, issues } = v.safeParse(schema, json);
  return success
    ? { ...output, path }
    : { path, fault: `the value of ${v.getDotPath(issues[0]) ?? "the file"}` };
}

export function sharedFault(root: string): string | undefined {
  return readLayer(join(root, SETTINGS)).fault;
}
