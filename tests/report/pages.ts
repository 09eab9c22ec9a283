import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { CHROMIUM, launch, NO_CHROMIUM } from "./browser.ts";
import { cloneOf, workedProject } from "./project.ts";

export const skipped = !CHROMIUM && !process.env.CI && !process.env.FOUR_POWERS_REQUIRE_ALL;
if (skipped) process.stderr.write(`Skipped the report page's browser tests. ${NO_CHROMIUM}\n`);

/** One browser for a suite. A page that logs an error, or asks for anything but its own file, fails its test. */
export function useBrowser() {
  let browser = null;
  beforeAll(async () => {
    browser = await launch();
  });
  afterAll(() => browser?.close());

  async function open(path, { hash = "", ...options } = {}) {
    const url = pathToFileURL(path).href;
    const page = await browser.newPage(options);
    const [requests, errors] = [[], []];
    page.on("request", (request) => request.url() !== url && requests.push(request.url()));
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => errors.push(message.text()));
    onTestFinished(async () => {
      await page.close();
      expect({ requests, errors }).toEqual({ requests: [], errors: [] });
    });

    await page.goto(`${url}${hash}`);
    return page;
  }

  return { open, newPage: () => browser.newPage() };
}

/** The worked project's pages: from its archive, from a clone's records, and under two filters. */
export function useWorkedPages() {
  const browser = useBrowser();
  const project = { repo: null, pages: {} };

  beforeAll(async () => {
    const repo = await workedProject();
    project.repo = repo;
    for (const [name, place, ...filter] of [
      ["archive", repo],
      ["records", cloneOf(repo)],
      ["since", repo, "--since", "2999-01-01"],
      ["cache", repo, "--task", "CACHE"],
    ]) {
      project.pages[name] = place.path(`../${name}.html`);
      await place.run("four-powers", ["stats", "--html", project.pages[name], ...filter], { reject: true });
    }
  }, 180_000);

  return { browser, project, open: (options, source = "archive") => browser.open(project.pages[source], options) };
}

export async function openAll(page) {
  const open = (all) => all.map((details) => Object.assign(details, { open: true, hidden: false })).length;
  await page.$$eval("details", open);
  await page.locator("main:not(:has(noscript))").waitFor();
  await page.$$eval("details", open);
}

/** The names on the cards that can be seen, from the top down. */
export const names = (page, within = "main") => page.locator(`${within} .card:visible .name`).allTextContents();

export async function search(page, text) {
  await page.keyboard.press("/");
  await page.keyboard.press("Control+A");
  await page.keyboard.insertText(text);
  await page.waitForFunction((end) => document.getElementById("found").textContent.endsWith(end), `for ${text}`);
}

/** The marked matches that are on the screen and clear of the bar. */
export function matchesInView(page) {
  return page.evaluate(() => {
    const bar = document.querySelector("nav").getBoundingClientRect().bottom;
    return [...CSS.highlights.get("match")]
      .filter((range) => range.startContainer.parentElement.checkVisibility())
      .filter(
        (range) => range.getBoundingClientRect().top >= bar && range.getBoundingClientRect().bottom <= innerHeight,
      )
      .map(String);
  });
}

/** The lowest contrast of any text against what is behind it, and how bright the page is. */
export function contrast(page) {
  return page.evaluate(() => {
    const canvas = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
    const luminance = (fillStyle) => {
      Object.assign(canvas, { fillStyle }).fillRect(0, 0, 1, 1);
      const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((v) => ((v / 255 + 0.055) / 1.055) ** 2.4);
      return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const behind = (element) => {
      const colour = getComputedStyle(element).backgroundColor;
      return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : luminance(colour);
    };
    const ratios = [...document.querySelectorAll("body *")]
      .filter(({ textContent }) => textContent)
      .map((element) => luminance(getComputedStyle(element).color) / behind(element));
    return { ground: behind(document.body), worst: Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio))) };
  });
}
