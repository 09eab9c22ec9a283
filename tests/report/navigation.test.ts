import { describe, expect, test } from "vitest";
import { matchesInView, names, search, skipped, useWorkedPages } from "./pages.ts";

const address = (page) => new URL(page.url()).hash;
const toggle = (page, id) => page.locator(`#task-${id} .head > time`).click();
const openIds = (page) => page.$$eval("details[open]", (all) => all.map(({ id }) => id));

describe.skipIf(skipped)("finding one's way on a page that real hooks wrote", () => {
  const { open } = useWorkedPages();

  describe("addresses", () => {
    test("the address follows what is open, and Back and Forward return to it", async () => {
      const page = await open();
      await toggle(page, "PORT_T1");
      await search(page, "vector scan");
      await toggle(page, "SIMD_T1");
      expect(address(page)).toBe("#task-SIMD_T1");

      await page.goBack();
      expect([address(page), await openIds(page), await page.inputValue("#search")]).toEqual([
        "#task-PORT_T1",
        ["task-PORT_T1"],
        "",
      ]);
      await page.goForward();
      expect([await names(page), await openIds(page)]).toEqual([["SIMD_T1"], ["task-SIMD_T1"]]);

      await toggle(page, "SIMD_T1");
      expect(address(page)).toBe("");
    });

    test("a step's link opens that step, also on a teammate's page", async () => {
      const page = await open({ hash: "#task-CACHE_T1" });
      await page.locator(".step", { hasText: "B1 settled" }).getByRole("link").click();
      const hash = address(page);
      expect(hash).toMatch(/^#task-CACHE_T1\/\w+$/);

      for (const source of ["archive", "records"]) {
        const other = await open({ hash, viewport: { width: 390, height: 600 } }, source);
        expect(await other.locator(".step[open] > pre").innerText()).toContain("Both sides are warm");
        const [bar, step] = [
          await other.locator("nav").boundingBox(),
          await other.locator(".step[open]").boundingBox(),
        ];
        expect(step.y).toBeGreaterThanOrEqual(bar.height);
        expect(step.y).toBeLessThan(300);
      }
    });
  });

  describe("search", () => {
    test.each([
      ["the only caller passes strings", "the only caller passes strings"],
      ["It doesn’t apply", "It doesn't apply"],
      ["caller passes `strings`, as", "caller passes strings, as"],
    ])("%s finds the phrase first, as it is shown", async (typed, shown) => {
      const page = await open();
      await search(page, typed);
      expect((await names(page))[0]).toBe("CACHE_T10");
      expect(await matchesInView(page)).toContain(shown);
    });

    test("a phrase deep in a task is the snippet, and opening the task lands on it", async () => {
      const page = await open({ viewport: { width: 900, height: 500 } });
      await search(page, "it is 90x");
      expect(await page.locator(".snippet").first().innerText()).toContain("it is 90x");
      await toggle(page, "CACHE_T1");
      expect(await matchesInView(page)).toContain("it is 90x");
      expect(await page.evaluate("scrollY")).toBeGreaterThan(500);
    });

    test("on a phone, a match is in view both before and after its card is opened", async () => {
      const page = await open({ viewport: { width: 390, height: 640 } });
      for (const phrase of ["412 checks", "N=4000 ratio", "says nothing of memory"]) {
        await search(page, phrase);
        if (phrase === "412 checks") expect(await matchesInView(page)).toEqual([phrase]);
        await page.keyboard.press("Enter");
        expect(await matchesInView(page)).toContain(phrase);
      }
    });

    test("the exact ID comes first, clear of the bar", async () => {
      const page = await open({ hash: "#models", viewport: { width: 390, height: 600 } });
      await search(page, "cache_t10");
      expect((await names(page))[0]).toBe("CACHE_T10");
      await search(page, "[cache_t1]");
      expect((await names(page)).slice(0, 2)).toEqual(["CACHE_T1", "CACHE_T10"]);
      expect(await matchesInView(page)).toContain("CACHE_T1");
    });

    test.each(["Escape on a result", "an emptied box"])("%s restores the place", async (how) => {
      const page = await open({ hash: "#task-SIMD_T1" });
      const place = async () => [address(page), await openIds(page), await page.evaluate("scrollY")];
      const before = await place();
      expect(before[2]).toBeGreaterThan(0);

      await page.keyboard.type("/The tests pass");
      await page.keyboard.press("Enter");
      expect(await openIds(page)).toHaveLength(2);

      await page.locator("#results summary").first().focus();
      if (how === "an emptied box") await page.fill("#search", "");
      else await page.keyboard.press("Escape");
      await page.locator("#open").waitFor();
      expect(await place()).toEqual(before);
    });
  });

  describe("filters", () => {
    test("a state keeps its tasks, and the page still says what is blocked", async () => {
      const page = await open();
      await page.getByRole("button", { name: "2 accepted" }).click();
      expect(await names(page)).toEqual(["CACHE_T1", "CACHE_T10"]);
      expect(await page.locator("#held").innerText()).toBe("Not shown here: PORT_T1 is escalated, IO_T1 is blocked.");

      await page.locator("#held a", { hasText: "IO_T1" }).click();
      expect([await names(page, "#open"), await openIds(page)]).toEqual([["PORT_T1", "IO_T1"], ["task-IO_T1"]]);
      expect(await page.locator("#held").isVisible()).toBe(false);

      await page.goBack();
      expect(await names(page)).toEqual(["CACHE_T1", "CACHE_T10"]);
    });

    test("the address names no card that the filter hides", async () => {
      const page = await open({ hash: "#task-SIMD_T1" });
      await page.getByRole("button", { name: "2 accepted" }).click();
      expect(address(page)).toBe("");

      await page.getByRole("button", { name: "All" }).click();
      expect(address(page)).toBe("#task-SIMD_T1");

      await search(page, "cache");
      await page.getByRole("button", { name: "2 accepted" }).click();
      await page.keyboard.press("Escape");
      expect([address(page), await page.locator("#task-SIMD_T1").isVisible()]).toEqual(["#task-SIMD_T1", true]);
    });

    test.each(["since", "cache"])(
      "the command's filter (%s) names the blocked tasks that it leaves out",
      async (source) => {
        const page = await open({}, source);
        const text = await page.locator("#open").innerText();
        expect(text).toContain("Outside this filter 1 task is escalated: PORT_T1. 1 task is blocked: IO_T1.");
        expect(text).not.toContain("Nothing is open");
      },
    );
  });
});
