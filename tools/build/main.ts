import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DIST, ROOT } from "./options.ts";
import { buildOwnCode } from "./own-code.ts";
import { planBundles } from "./plan.ts";
import { writePage, writePrompts } from "./texts.ts";
import { buildVendor } from "./vendor.ts";

const commands = readdirSync(join(ROOT, "tools/cli/bin")).map((file) => `tools/cli/bin/${file}`);
const plan = await planBundles(commands);

rmSync(DIST, { recursive: true, force: true });
mkdirSync(DIST);

writePrompts();
await Promise.all([buildOwnCode(commands, plan), buildVendor(plan), writePage()]);
