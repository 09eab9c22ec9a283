import { copyFileSync, utimesSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { conversation } from "../support/conversation.ts";
import { repository } from "../support/scratch.ts";
import { skipped, useBrowser } from "./pages.ts";
import { cloneOf } from "./project.ts";

const SCRIPT = "echo '</pre></noscript><img src=x>' # 12 cases\n";

describe.skipIf(skipped)("the way from a claim to its evidence", () => {
  const browser = useBrowser();
  const pages = {};
  let cited = "";

  beforeAll(async () => {
    const repo = repository({ "check.sh": SCRIPT, "sort.c": "1", ".gitignore": "sort\n" });
    const kit = (...args) => repo.run("four-powers", args, { reject: true });
    const task = ["--task", "SORT_T1", "--wait"];
    copyFileSync("/usr/bin/true", repo.path("sort"));
    utimesSync(repo.path("sort"), 1, 1);
    repo.write("sort.c", "2");

    await kit("run", ...task, "--", "./sort");
    await kit("run", ...task, "--", "sh", "check.sh", "first");
    await kit("run", ...task, "--", "sh", "check.sh", "`**all**`");
    cited = repo.entries().findLast(({ type }) => type === "run").data.id;
    const comparison = ["compare", ...task, "--metric", "(\\d+)", "--against", "echo 2", "--", "echo", "1"];
    await kit(...comparison);
    await kit(...comparison);

    const review = `Only for ints.\nEstablished: It sorts ints (\`${cited}\`), unlike ${cited}0.\nVerdict: APPROVE`;
    await conversation(repo).ask("reviewer", "Task: SORT_T1\nClaim: it sorts anything.", review);
    await kit("accept", "SORT_T1");
    repo.commit("Sort");

    for (const [source, place] of Object.entries({ archive: repo, records: cloneOf(repo) })) {
      pages[source] = place.path(`../${source}.html`);
      await place.run("four-powers", ["stats", "--html", pages[source]], { reject: true });
    }
  }, 120_000);

  describe.each(["archive", "records"])("from the %s", (source) => {
    test("a cited run is a link to its output and its script, and Back returns", async () => {
      const page = await browser.open(pages[source], { viewport: { width: 390, height: 500 } });
      expect(await page.locator(".claim a").allTextContents()).toEqual([cited]);

      await page.locator(".claim a").click();
      expect(new URL(page.url()).hash).toBe(`#task-SORT_T1/run-${cited}`);
      const run = page.locator(".run", { hasText: cited });
      expect((await run.boundingBox()).y).toBeLessThan(200);

      await page.getByText("Script check.sh").click();
      expect(await run.locator("pre").allTextContents()).toEqual(["</pre></noscript><img src=x>", SCRIPT]);
      expect(await page.locator(".gist").allTextContents()).toContain(`${cited}: sh check.sh '\`**all**\`'`);

      await page.goBack();
      expect(await page.locator(".card[open]").count()).toBe(0);
    });

    test("the closed card counts every try of a comparison, and gives no claim but the reviewer's", async () => {
      const page = await browser.open(pages[source]);
      const summary = await page.locator(".card > summary").innerText();
      expect(summary).toContain("This is the latest of 2 comparisons.");
      expect(summary).not.toContain("anything");
    });

    test("only a page of records says that it cannot know of all open work", async () => {
      const page = await browser.open(pages[source]);
      expect((await page.locator("#open").innerText()).includes("has no record")).toBe(source === "records");
    });
  });

  test("a run of a program that is older than its source says so", async () => {
    const page = await browser.open(pages.archive, { hash: "#task-SORT_T1" });
    expect(await page.locator(".run").last().innerText()).toContain("The program sort: it is older than sort.c");
  });
});
