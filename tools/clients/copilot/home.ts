import { homedir } from "node:os";
import { join } from "node:path";

export function userFolder(): string {
  return process.env.COPILOT_HOME || join(homedir(), ".copilot");
}
