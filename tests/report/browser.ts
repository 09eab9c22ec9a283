import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)));

export const CHROMIUM = (process.env.CHROMIUM ? [process.env.CHROMIUM] : onPath).find((path) => existsSync(path));
export const NO_CHROMIUM = "Chromium is missing. Install it, or set CHROMIUM to the path of its program.";

export function launch() {
  if (!CHROMIUM) throw new Error(NO_CHROMIUM);
  // No name resolves, so the browser reaches nothing but loopback, whatever a page asks for.
  const args = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  return chromium.launch({ executablePath: CHROMIUM, args });
}
