import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The bundles are copied into users' repositories, so the licence of each bundled package goes with them. */
export function licenceNotices(root: string, inputs: string[]): string {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const packagesByText = new Map<string, string[]>();
  for (const folder of [".", ...[...folders].sort()]) {
    const read = (file: string): string => readFileSync(join(root, folder, file), "utf8");
    const { name, license } = JSON.parse(read("package.json"));
    const file = readdirSync(join(root, folder)).find((entry) => /^licen[cs]e/i.test(entry));
    const text = file ? read(file).replaceAll("\r\n", "\n").trim() : `Licence: ${license}`;
    packagesByText.set(text, [...(packagesByText.get(text) ?? []), name]);
  }
  return [...packagesByText].map(([text, names]) => `== ${names.join(", ")} ==\n\n${text}\n`).join("\n");
}
