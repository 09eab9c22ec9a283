import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { repository } from "../support/scratch.ts";
import { history, times } from "./archive.ts";
import { CHROMIUM, launch, NO_CHROMIUM } from "./browser.ts";

const skipped = !CHROMIUM && !process.env.CI && !process.env.FOUR_POWERS_REQUIRE_ALL;
if (skipped) process.stderr.write(`Skipped the report page's browser tests. ${NO_CHROMIUM}\n`);

describe.skipIf(skipped)("the page in Chromium", () => {
  const heard = [];
  const server = createServer((request, response) => response.end(String(heard.push(request.url))));
  let [browser, repo, markup, remote] = [];

  beforeAll(async () => {
    browser = await launch();
    await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
    remote = `http://127.0.0.1:${server.address().port}`;
    markup = `"></pre></details></script><script>document.title="ran"</script><img src="${remote}/a.png" onerror="document.title='ran'"> ![b](${remote}/b.png) [c](${remote}/c) <${remote}/d> <style>@import "${remote}/e.css";</style><iframe src="${remote}/f"></iframe> &amp; <!--`;
    const past = history();
    past.task("OLDEST").work().block("A needle in a haystack.");
    times(55, (i) => past.add({ agent: "orchestrator", type: "drop", task: `FILLER_${i}` }, "Not needed."));
    past
      .task("CACHE_T1")
      .work("It is 3x.")
      .run("./bench")
      .block("The cache was cold.")
      .senior("OVERTURN REVIEWER")
      .accept();
    past.use({ executor: markup, reviewer: "x".repeat(200) });
    past.task("MARKUP", markup).work(markup).run(markup).block(markup).senior("REQUEST EVIDENCE", markup);
    past.add({ agent: markup, type: "note" }, `\n${markup}`);
    for (const kind of ["room", "committee"]) {
      const thread = kind === "room" ? "debate" : markup;
      past.add({ agent: kind, type: kind, thread }, markup);
      past.add({ agent: markup, type: "turn", thread }, markup);
      past.add({ agent: kind, type: "synthesis", thread }, `# Shard it\n\n- **Profile** first\n\n${markup}`);
    }
    repo = past.write(repository());
    await repo.kit("stats", "--html", "report.html");
  });

  afterAll(async () => {
    server.close();
    await browser?.close();
  });

  async function open(options = {}, file = "report.html") {
    const page = await browser.newPage(options);
    const [requests, errors] = [[], []];
    page.on("request", (request) => requests.push(request.url()));
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => errors.push(message.text()));
    onTestFinished(async () => {
      await page.close();
      expect({ requests: requests.slice(1), errors }).toEqual({ requests: [], errors: [] });
    });
    await page.goto(pathToFileURL(repo.path(file)).href);
    return page;
  }

  async function openAll(page) {
    const open = (all) => all.map((details) => Object.assign(details, { open: true, hidden: false })).length;
    await page.$$eval("details", open);
    await page.locator("main:not(:has(noscript))").waitFor();
    await page.$$eval("details", open);
  }

  // The escaping must hold by itself, so this runs without the page's content security policy too.
  test.each([false, true])("archived markup stays text and fetches nothing (policy off: %s)", async (bypassCSP) => {
    const page = await open({ bypassCSP });
    await openAll(page);
    expect(await page.title()).toMatch(/Four Powers report$/);
    expect(await page.locator("main :is(img, script, style, iframe, a:not([href^='#']))").count()).toBe(0);
    const shown = await page.locator(".step > pre").allTextContents();
    expect(shown.sort()).toEqual(
      repo
        .entries()
        .map(({ message }) => message)
        .sort(),
    );
    expect(await page.locator("article p").first().textContent()).toContain(`![b](${remote}/b.png)`);
    expect(heard).toEqual([]);
  });

  test("the server of that test does hear a page that asks for an image", async () => {
    const page = await browser.newPage();
    repo.write("control.html", `<img src="${remote}/control.png">`);
    await page.goto(pathToFileURL(repo.path("control.html")).href);
    expect(heard.splice(0)).toEqual(["/control.png"]);
    await page.close();
  });

  test("it shows what is open, the charts, a timeline, debates and the check", async () => {
    const page = await open();
    expect(await page.locator("#open h3").allTextContents()).toEqual(["MARKUP escalated", "OLDEST blocked"]);
    const senior = page.locator("figure", { hasText: "senior reviewer's verdicts" });
    expect(await senior.getByRole("img", { name: "OVERTURN REVIEWER: 1 of 2, 50%" }).count()).toBe(1);
    const task = page.locator("#task-CACHE_T1");
    await task.locator("> summary").click();
    await task.locator("dl").waitFor();
    expect(await task.locator("dd").allTextContents()).toEqual([
      "It is 3x.",
      "the senior reviewer, largest",
      "1 recorded",
    ]);
    expect(await task.locator(".effect > b").allTextContents()).toEqual(["B1 raised", "Escalated", "B1 settled"]);
    const review = task.locator(".step", { hasText: "REQUEST CHANGES" });
    expect(await review.locator("pre").isVisible()).toBe(false);
    await review.locator("summary").click();
    expect(await review.locator("pre").innerText()).toContain("B1: The cache was cold.\nVerdict: REQUEST CHANGES");
    expect(await page.locator("#debates .record > summary > .pill").allTextContents()).toEqual(["panel", "debate"]);
    await page.locator("#thread-debate > summary").click();
    expect(await page.locator("#thread-debate article li strong").textContent()).toBe("Profile");
    expect(await page.locator("#verify").textContent()).toContain(
      `Checked ${repo.entries().length} entries: 0 problems`,
    );
  });

  test("the keyboard alone searches every text and opens the match", async () => {
    const page = await open();
    expect(await page.locator("#task-OLDEST").isVisible()).toBe(false);
    await page.keyboard.type('/HAYSTACK "needle in"');
    await page.locator("#found", { hasText: '1 match for HAYSTACK "needle in"' }).waitFor();
    expect(await page.locator(".record:visible .snippet").allTextContents()).toEqual([
      expect.stringContaining("haystack"),
    ]);
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await page.locator("#task-OLDEST pre", { hasText: "haystack" }).waitFor();
    await page.keyboard.type("/</iframe> &amp;");
    await page.locator("#found", { hasText: "4 matches for </iframe> &amp;" }).waitFor();
    await page.locator("#search").blur();
    await page.keyboard.type("/(.*");
    await page.locator("#found", { hasText: "No matches for (.*" }).waitFor();
    await page.keyboard.press("Escape");
    await page.locator("#open").waitFor();
  });

  test("a link and the button both reach a task beyond the first fifty", async () => {
    const page = await open();
    await page.getByRole("link", { name: "OLDEST" }).press("Enter");
    await page.locator("#task-OLDEST[open] > summary:focus").waitFor();
    await page.getByRole("button", { name: "Show more" }).press("Enter");
    expect(await page.locator("#tasks .record:not([hidden])").count()).toBe(58);
  });

  test("an address opens a task in any case, and a broken one does no harm", async () => {
    const page = await open();
    for (const hash of ["#100%", "#task-%6Fldest"]) await page.evaluate((to) => location.assign(to), hash);
    await page.locator("#task-OLDEST[open] dl").waitFor();
  });

  test("without its script, it can still be read", async () => {
    const page = await open({ javaScriptEnabled: false });
    await page.locator("#task-OLDEST > summary").click();
    expect(await page.locator("#task-OLDEST dl").innerText()).toContain("A needle in a haystack.");
  });

  test("nothing is wider than a small phone", async () => {
    const page = await open({ viewport: { width: 320, height: 640 } });
    await openAll(page);
    // What is off the screen is not laid out, and the list clips what overflows it.
    await page.$$eval(".record", (all) => all.map(({ style }) => style.setProperty("content-visibility", "visible")));
    const wide = await page.$$eval("html, .record", (all) =>
      all.filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.id),
    );
    expect(wide).toEqual([]);
  });

  test.each([
    ["light", 1],
    ["dark", 0],
  ])("in %s mode, all text has a contrast of at least 4.5", async (colorScheme, brightness) => {
    const page = await open({ colorScheme });
    await openAll(page);
    const { ground, worst } = await page.evaluate(() => {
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
    expect(Math.round(ground)).toBe(brightness);
    expect(worst).toBeGreaterThanOrEqual(4.5);
  });

  test("an edited message is named at the top of the page and in its check", async () => {
    const past = history();
    past.task("T1").work();
    const edited = past.write(repository());
    writeFileSync(join(edited.entries()[1].folder, "message.md"), "Result: it is 10x.");
    expect((await edited.kit("stats", "--html", repo.path("edited.html"))).stderr).toContain("1 damaged entry");
    const page = await open({}, "edited.html");
    expect(await page.locator("header a").textContent()).toBe("Archive damaged: 1 problem");
    expect(await page.locator("#verify").textContent()).toContain("agent_log/0002 has an edited message.md");
  });
});
