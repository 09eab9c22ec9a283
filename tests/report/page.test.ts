import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { repository } from "../support/scratch.ts";
import { history, times } from "./archive.ts";
import { names, openAll, skipped, useBrowser } from "./pages.ts";

describe.skipIf(skipped)("a long page with hostile texts, in Chromium", () => {
  const heard = [];
  const server = createServer((request, response) => response.end(String(heard.push(request.url))));
  const browser = useBrowser();
  let [repo, markup, remote] = [];

  beforeAll(async () => {
    await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
    remote = `http://127.0.0.1:${server.address().port}`;
    markup = `"></pre></details></script><script>document.title="ran"</script><img src="${remote}/a.png" onerror="document.title='ran'"> ![b](${remote}/b.png) [c](${remote}/c) <${remote}/d> <style>@import "${remote}/e.css";</style><iframe src="${remote}/f"></iframe> &amp; <!--`;
    const past = history();
    past.task("OLDEST").work().block("A needle in a haystack.").drop("Given up.");
    past.task("STUCK").work().block();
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

  afterAll(() => server.close());

  const open = (options = {}, file = "report.html") => browser.open(repo.path(file), options);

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
    expect(await names(page, "#open")).toEqual(["MARKUP", "STUCK"]);
    await page.getByText("Every figure").click();
    const senior = page.locator("figure", { hasText: "senior reviewer's verdicts" });
    expect(await senior.getByRole("img", { name: "OVERTURN REVIEWER: 1 of 2, 50%" }).count()).toBe(1);
    const task = page.locator("#task-CACHE_T1");
    await task.locator("> summary").click();
    expect(await task.locator(".basis").textContent()).toBe(
      "Approved by the senior reviewer, largest · covers no file · 1 run succeeded",
    );
    expect(await task.locator(".action .hint").allTextContents()).toEqual([
      "B1 raised, now blocked",
      "now escalated",
      "B1 settled, now approved",
    ]);
    const review = task.locator(".step", { hasText: "REQUEST CHANGES" });
    expect(await review.locator("pre").isVisible()).toBe(false);
    await review.locator("summary").click();
    expect(await review.locator("pre").innerText()).toContain("B1: The cache was cold.\nVerdict: REQUEST CHANGES");
    expect(await page.locator("#debates .head > .pill").allTextContents()).toEqual(["panel", "debate"]);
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
    expect(await page.locator(".card:visible .snippet").allTextContents()).toEqual([
      expect.stringContaining("haystack"),
    ]);
    await page.keyboard.press("Enter");
    await page.locator("#task-OLDEST dd", { hasText: "haystack" }).waitFor();
    await page.keyboard.type("/</iframe> &amp;");
    await page.locator("#found", { hasText: "4 matches for </iframe> &amp;" }).waitFor();
    await page.locator("#search").blur();
    await page.keyboard.type("/(.*");
    await page.locator("#found", { hasText: "No matches for (.*" }).waitFor();
    await page.keyboard.press("Escape");
    await page.locator("#open").waitFor();
  });

  test("the button and the address both reach a task beyond the first twenty", async () => {
    const page = await open({ hash: "#task-OLDEST" });
    await page.locator("#task-OLDEST[open] > summary:focus").waitFor();
    expect(await names(page, "#dead-ends")).toHaveLength(21);
    await page.getByRole("button", { name: "Show more" }).press("Enter");
    expect(await names(page, "#dead-ends")).toHaveLength(56);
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
    const wide = await page.$$eval("html, .card, .table", (all) =>
      all.filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.id),
    );
    expect(wide).toEqual([]);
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
