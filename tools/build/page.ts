import { build } from "esbuild";

/** The report page's script and style sheet as text. They are a file of their own, so that no hook loads them. */
export async function pageModule(root: string): Promise<string> {
  const [script, style] = await Promise.all(
    ["main.ts", "page.css"].map(async (file) => {
      const entryPoints = [`tools/features/report/browser/${file}`];
      const { outputFiles } = await build({
        absWorkingDir: root,
        entryPoints,
        bundle: true,
        minify: true,
        write: false,
      });
      return outputFiles[0]?.text;
    }),
  );
  return `module.exports = ${JSON.stringify({ script, style })};\n`;
}
