import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { DIST, ROOT } from "./options.ts";

const SHIPPED = ["AGENTS.md", ".claude/agents", ".claude/skills", ".githooks"];

/** The prompts and hooks by their path in this repository, so that an installed kit needs no package. */
export function writePrompts(): void {
  const paths = SHIPPED.flatMap(filesUnder).sort();
  const texts = paths.map(
    (path) => `"${path}": ${templateLiteral(readFileSync(join(ROOT, path), "utf8"))},\n`,
  );

  writeFileSync(join(DIST, "lib-kit.cjs"), `exports.files = {\n${texts.join("")}};\n`);
}

/** The script and the style sheet of the report's page. */
export async function writePage(): Promise<void> {
  const script = await bundleForBrowser("main.ts");
  const style = await bundleForBrowser("page.css");

  writeFileSync(
    join(DIST, "lib-page.cjs"),
    `exports.script = ${script};\nexports.style = ${style};\n`,
  );
}

async function bundleForBrowser(file: string): Promise<string> {
  const entryPoints = [`tools/features/report/browser/${file}`];
  const { outputFiles } = await build({
    absWorkingDir: ROOT,
    entryPoints,
    bundle: true,
    write: false,
  });

  return templateLiteral(outputFiles[0]?.text ?? "");
}

function filesUnder(path: string): string[] {
  if (!statSync(join(ROOT, path)).isDirectory()) return [path];
  return readdirSync(join(ROOT, path)).flatMap((name) => filesUnder(`${path}/${name}`));
}

/** Unlike JSON, it keeps the text's lines, so a change to one shows as one line in a diff. */
function templateLiteral(text: string): string {
  return `\`${text.replace(/[\\`]|\$(?=\{)/g, "\\$&")}\``;
}
