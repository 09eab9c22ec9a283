import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { launch } from "../report/browser.ts";
import { folder, repository } from "../support/scratch.ts";
import { writeHistory } from "./history.ts";
import { againstNode, built, median, report, reportRatio } from "./measure.ts";

const stats = (...args) => built("four-powers", "stats", ...args);

export default async function statistics() {
  const browser = await launch();
  try {
    await measure(browser, 100);
    await measure(browser, 10_000);
  } finally {
    await browser.close();
  }
}

async function measure(browser, entries) {
  const repo = await project(entries);
  for (const args of [[], ["--json"], ["--task", "PORT", "--since", "2026-01-01"]])
    reportRatio(`  stats ${args.join(" ")}`, await againstNode(repo, () => [stats(...args)], 7), 20);

  const story = await againstNode(repo, () => [built("four-powers", "status", "PORT_T1")], 7);
  reportRatio("  status TASK", story, 3.5);
  report("  stats: peak memory", await peakMemory(repo), { unit: "MB", limit: 300 });
  const html = await againstNode(repo, () => [stats("--html", "report.html")], 3);
  reportRatio("  stats --html", html);
  report("  stats --html: peak memory", await peakMemory(repo, "--html", "report.html"), { unit: "MB" });
  await usePage(browser, repo.path("report.html"), 2000);
}

async function project(entries) {
  const repo = repository();
  await writeHistory(repo, { entries, sessions: entries / 50 });
  console.log(`${entries} entries, ${entries / 50} sessions`);
  return repo;
}

async function peakMemory(repo, ...args) {
  const probe = join(folder(), "probe.cjs");
  writeFileSync(probe, 'process.on("exit", () => console.error(process.resourceUsage().maxRSS));');
  const [node, ...command] = stats(...args);
  const { stderr } = await repo.exec(node, ["--require", probe, ...command], { reject: true });
  return Number(stderr) / 1024;
}

/** A page is usable once it has loaded, run its script and drawn a frame. */
async function usePage(browser, path, limit) {
  const times = { usable: [], "opens a task": [], "answers a search": [] };
  for (let i = 0; i < 3; i++) {
    const page = await browser.newPage();
    const frame = () => page.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))");
    const time = async (name, action) => {
      const start = performance.now();
      await action();
      await frame();
      times[name].push(performance.now() - start);
    };
    await time("usable", () => page.goto(pathToFileURL(path).href));
    await time("opens a task", () => page.evaluate('document.querySelector(".card > summary").click()'));
    await time("answers a search", async () => {
      await page.keyboard.type("/cold cache");
      await page.locator("#found", { hasText: "matches for cold cache" }).waitFor();
    });
    await page.close();
  }
  const detail = `${(statSync(path).size / 2 ** 20).toFixed(1)} MB`;
  for (const [name, values] of Object.entries(times))
    report(`  page: ${name}`, median(values), { unit: "ms", ...(name === "usable" && { limit, detail }) });
}
