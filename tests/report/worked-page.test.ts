import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { conversation } from "../support/conversation.ts";
import { repository } from "../support/scratch.ts";
import { APPROVE, report } from "../support/words.ts";
import { contrast, matchesInView, names, openAll, search, skipped, useWorkedPages } from "./pages.ts";
import { CLAIM, cloneOf, SOURCES } from "./project.ts";

describe.skipIf(skipped)("the page of a project that real hooks wrote", () => {
  const { browser, project, open } = useWorkedPages();
  const summary = (page, id) => page.locator(`#task-${id} > summary`).innerText();

  describe.each(["archive", "records"])("from the %s", (source) => {
    test("it leads with what is open, then what is established, then the dead ends", async () => {
      const page = await open({}, source);
      const headings = await page.locator("h2").allTextContents();
      expect(headings.slice(0, 4)).toEqual(["Open", "Established", "Dead ends", "Models"]);
      expect(await names(page)).toEqual(["PORT_T1", "IO_T1", "CACHE_T1", "CACHE_T10", "SIMD_T1", "POOL_T1"]);
      expect(await page.locator(".head > time").allTextContents()).toEqual(
        Array(6).fill(expect.stringMatching(/^\d{4}-\d\d-\d\d$/)),
      );
      expect(await page.locator("header a").textContent()).toBe(
        source === "archive" ? "Archive verified" : "From committed records",
      );
    });

    test("a claim is the reviewer's whole sentence, and says whether its code has changed", async () => {
      const page = await open({}, source);
      expect(await page.locator("#task-CACHE_T1 .claim").innerText()).toBe(CLAIM.replaceAll("`", ""));
      expect(await summary(page, "CACHE_T1")).toMatch(/Approved by the reviewer, scripted .* unchanged since/);
      expect(await summary(page, "CACHE_T1")).not.toContain("41x");
      expect(await summary(page, "CACHE_T10")).toContain("Changed since acceptance src/part3.c");
      expect(await summary(page, "CACHE_T10")).not.toContain("unchanged");
    });

    test("dead ends give their reasons", async () => {
      const page = await open({}, source);
      expect(await summary(page, "SIMD_T1")).toContain("Why dropped A vector scan was 12% slower");
      expect(await summary(page, "POOL_T1")).toMatch(/Withdrawn Parsing allocates.*\nWhy overturned The pool leaks/);
    });

    test("a comparison is drawn where its numbers lie, and a run shows the end of its output", async () => {
      const page = await open({ hash: "#task-CACHE_T1" }, source);
      const [row] = project.repo.entries().find(({ data }) => data?.result).data.result.comparisons;
      const figure = page.locator("figure.comparison").first();
      const at = (selector, attribute) =>
        figure
          .locator(selector)
          .evaluateAll((all, name) => all.map((e) => parseFloat(e.getAttribute(name))), attribute);

      const [baseline, candidate] = [await at("g.baseline circle", "cx"), await at("g.candidate circle", "cx")];
      expect([baseline.length, candidate.length]).toEqual([row.pairs, row.pairs]);
      expect(Math.max(...candidate)).toBeLessThan(Math.min(...baseline));

      const [[even], [low], [ratio], [high]] = await Promise.all([
        at("line.even", "x1"),
        at(".interval", "x1"),
        at(".estimate", "cx"),
        at(".interval", "x2"),
      ]);
      expect((ratio - even) / (high - even)).toBeCloseTo((row.ratio - 1) / (row.high - 1), 2);
      expect((low - even) / (high - even)).toBeCloseTo((row.low - 1) / (row.high - 1), 2);
      expect(await figure.locator("figcaption").innerText()).toMatch(/^better\sN=200 ratio \d/);
      expect(await page.locator(".run > pre").innerText()).toContain("412 checks pass");
    });

    test("a blocker shows its answer, and an open one the latest word", async () => {
      const page = await open({}, source);
      expect(await summary(page, "PORT_T1")).toMatch(/B1 The residual .*\nLatest review: .*1e-6 on 16 threads/);
      await openAll(page);
      const said = (id) => page.locator(`#task-${id} .blocker dd`).allInnerTexts();
      expect(await said("CACHE_T1")).toEqual([
        "The baseline ran with a cold cache.",
        ...(source === "archive" ? [expect.stringContaining("Warm on both sides")] : []),
        "resolved. Both sides are warm in the comparison.",
      ]);
      expect((await said("CACHE_T10")).at(-1)).toContain("the only caller passes strings");
    });

    test("every covered file can be seen and found", async () => {
      const page = await open({ hash: "#task-CACHE_T10" }, source);
      await page.getByText("4 more files").click();
      const shown = await page.locator(".files code:visible").allTextContents();
      expect(shown.toSorted()).toEqual(SOURCES.toSorted());

      await search(page, shown.at(-1));
      await page.keyboard.press("Enter");
      expect(await matchesInView(page)).toContain(shown.at(-1));
    });
  });

  test("a result that came after the acceptance is marked, on the page and in the story", async () => {
    const page = await open({ hash: "#task-CACHE_T1" });
    expect(await summary(page, "CACHE_T1")).toContain("Unreviewed");
    expect(await summary(page, "CACHE_T1")).not.toContain("90x");
    const marked = page.locator(".step", { has: page.locator(".pill", { hasText: "unreviewed" }) });
    expect(await marked.locator(".gist").allTextContents()).toEqual(["On second thoughts it is 90x."]);

    const { stdout } = await project.repo.kit("status", "CACHE_T1");
    expect(stdout).toContain(`CACHE_T1 is accepted.\n\n    Established: ${CLAIM}\n`);
    expect(stdout).toMatch(/N=200: better, ratio.*unreviewed\): On second thoughts/s);
  });

  async function pageOf(place) {
    await place.run("four-powers", ["stats", "--html", "report.html"], { reject: true });
    return browser.open(place.path("report.html"));
  }

  test("a teammate's receipts are shown with their words, and a record that cannot be read says so", async () => {
    const clone = cloneOf(project.repo);
    const receipts = [
      "- 2026-03-02 accepted [OLD_T1]: The sort is stable \\[on ints\\].",
      "- 2026-03-03 overturned [CACHE_T10]: A caller passes floats after all.",
    ];
    clone.write("docs/notes/project_log.md", `${clone.read("docs/notes/project_log.md")}${receipts.join("\r\n")}`);
    clone.write("docs/notes/tasks/IO_T1.md", "<<<<<<< HEAD\n");

    const page = await pageOf(clone);
    expect([await names(page, "#established"), await names(page, "#open")]).toEqual([
      ["CACHE_T1", "OLD_T1"],
      ["PORT_T1", "IO_T1"],
    ]);
    expect(await summary(page, "OLD_T1")).toMatch(/2026-03-02\nThe sort is stable \[on ints\]\.\nKnown only from/);
    expect(await summary(page, "CACHE_T10")).toContain("Why overturned A caller passes floats after all.");
    expect(await summary(page, "IO_T1")).toContain("Record docs/notes/tasks/IO_T1.md");
    expect((await clone.kit("status", "CACHE_T10")).stdout).toContain("A caller passes floats after all.");
  });

  test("two executor models are compared by name, with their cost and no jargon", async () => {
    const other = repository();
    const talk = conversation(other);
    for (const model of ["small", "large"]) {
      const executor = await talk.start("executor", `Task: ${model}\nDo it.`);
      const stop = executor.stopping(report());
      writeFileSync(executor.transcript, readFileSync(executor.transcript, "utf8").replace("scripted", model));
      await talk.send("SubagentStop", stop);
      await talk.review(model, APPROVE);
    }

    const page = await pageOf(other);
    expect(await page.locator("#models .reading").first().innerText()).toMatch(
      /^With large as the executor in place of small, .*\n.* took 110 tokens for the executor \(against 110\) and 110 tokens for the reviewer/,
    );
    await openAll(page);
    expect(await page.locator("#models").innerText()).not.toMatch(/signal|\bR\d|E events/i);
  });

  test("at 390 px no figure is cut off, and each says its column", async () => {
    const page = await open({ viewport: { width: 390, height: 800 } });
    await openAll(page);
    const cut = await page.$$eval("td, svg text, .card, .chart, .pill", (all) =>
      all.map((e) => e.getBoundingClientRect()).filter(({ left, right }) => left < 0 || right > innerWidth),
    );
    expect(cut).toEqual([]);
    const cell = page.getByRole("region", { name: "Tokens and time" }).locator("td").nth(4);
    expect(await cell.evaluate((e) => getComputedStyle(e, "::before").content)).toBe('"Output"');
  });

  test.each([
    ["light", 1],
    ["dark", 0],
  ])("in %s mode, all text has a contrast of at least 4.5", async (colorScheme, brightness) => {
    const page = await open({ colorScheme });
    await openAll(page);
    const { ground, worst } = await contrast(page);
    expect(Math.round(ground)).toBe(brightness);
    expect(worst).toBeGreaterThanOrEqual(4.5);
  });
});
