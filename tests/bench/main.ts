import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { cpus } from "node:os";

// Runs each <name>.bench.ts beside this file, or those that the arguments name: npm run bench -- archive gates
const all = readdirSync(import.meta.dirname).flatMap((file) => /^(.*)\.bench\.ts$/.exec(file)?.[1] ?? []);
const chosen = process.argv.length > 2 ? process.argv.slice(2) : all;
const unknown = chosen.filter((name) => !all.includes(name));
if (unknown.length > 0)
  throw new Error(`No benchmark is called ${unknown.join(", ")}. Choose from: ${all.join(", ")}.`);

execFileSync("npm", ["run", "--silent", "build"], { stdio: "inherit" });
console.log(`Node ${process.version} on ${process.platform}, ${cpus().length} x ${cpus()[0].model}`);
for (const name of chosen) {
  console.log(`\n# ${name}`);
  await (await import(`./${name}.bench.ts`)).default();
}
