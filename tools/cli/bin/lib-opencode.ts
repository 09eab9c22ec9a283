// No command: OpenCode loads this bundle into its own process, through a plugin file of a few lines.
export { plugin } from "../../clients/opencode/plugin.ts";
export { seatPlugin } from "../../clients/opencode/seat-plugin.ts";
