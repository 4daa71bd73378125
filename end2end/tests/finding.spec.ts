// Finding a link in a long list, reading it, acting on it, and coming back.

import { button, field, link, settingsPath } from "../support/dashboard.ts";
import { expect, test } from "../support/fixtures.ts";
import { LONG_CODE } from "../support/samples.ts";

test("search takes a pasted short link, and letters without their accents", async ({ app, api }) => {
  const { short_url } = await api.shorten("menu", { long_url: "https://example.com/food" });
  await api.shorten("trip", { title: "Zürich" });
  await app.open();
  await app.search.fill(short_url);
  await app.expectCodes(["menu"]);
  await app.search.fill("zurich");
  await app.expectCodes(["trip"]);
});

test("every way back leads to the list's filter, page and place", async ({ app, api, page }) => {
  for (let place = 100; place < 180; place++) await api.shorten(`item-${place}`, { tags: ["kept"] });
  await app.open();
  await field(page, "Filter by tag").selectOption("kept");
  await expect(page).toHaveURL(/tag=kept/);
  const scrolled = () => page.evaluate(() => Math.round(scrollY));
  await link(page, "Next page").scrollIntoViewIfNeeded();
  const bottom = await scrolled();
  await link(page, "Next page").click();
  await expect(app.rows).toHaveCount(30);
  await page.goBack();
  await expect.poll(scrolled).toBe(bottom);
  await link(page, "Next page").click();
  await expect(app.rows).toHaveCount(30);

  const address = page.url();
  const destination = link(page, "example.com/item-110");
  await destination.evaluate((element) => element.scrollIntoView({ block: "center" }));
  const place = await scrolled();
  expect(place).toBeGreaterThan(500);
  const waysBack = [
    () => page.goBack(),
    () => link(page, "All links").click(),
    () => app.reload().then(() => link(page, "All links").click()),
  ];
  for (const goBack of waysBack) {
    await destination.click();
    await expect(page).toHaveTitle("item-110 · YouRL");
    await goBack();
    await expect(page).toHaveURL(address);
    await expect(app.row("item-110")).toBeFocused();
    await expect.poll(scrolled).toBe(place);
  }

  await destination.click();
  await expect(page).toHaveTitle("item-110 · YouRL");
  await app.stopPolling();
  await button(page, "Delete").click();
  await expect(page).toHaveURL(address);
  await expect.poll(scrolled).toBe(place);

  await app.goTo("Tags");
  await app.goTo("Links");
  await expect(app.rows).toHaveCount(50);
  await expect(page).toHaveURL("/app/links");
  expect(await scrolled()).toBe(0);
});

test("no code is cut, in the list or on its page", async ({ app, api, page }) => {
  for (const code of ["spring-campaign-newsletter", LONG_CODE]) {
    await api.shorten(code, { title: "A title that wants the room too" });
    await api.edit(code, { is_active: false });
  }
  for (const path of ["/app/links", settingsPath(LONG_CODE)]) {
    await app.open(path);
    const codes = page.locator("main a[target=_blank] > :last-child");
    await expect(codes).toHaveCount(2);
    const isWhole = (code: Element) => {
      const text = new Range();
      text.selectNodeContents(code);
      const [shown, room] = [text.getBoundingClientRect(), code.closest("li, h1")?.getBoundingClientRect()];
      return code.scrollWidth <= code.clientWidth && !!room && shown.right <= room.right && shown.bottom <= room.bottom + 1;
    };
    for (const code of await codes.all()) expect(await code.evaluate(isWhole), path).toBe(true);
  }
});

test("the selection's actions are two keys from any ticked box, and one from anywhere", async ({ app, api, page }) => {
  for (const code of ["three", "two", "one"]) await api.shorten(code);
  await app.open();
  const first = button(page.getByRole("toolbar", { name: "Selected links" }), "Tag");
  for (const box of ["Select two", "Select all on this page"]) {
    await field(page, box).press("Space");
    await expect(first).toBeVisible();
    await page.keyboard.press("Tab");
    await expect(page.locator(":focus")).toHaveCSS("opacity", "1");
    await page.keyboard.press("Enter");
    await expect(first).toBeFocused();
  }
  await page.keyboard.press("j");
  await expect(app.row("one")).toBeFocused();
  await page.keyboard.press("b");
  await expect(first).toBeFocused();
});

test("a bulk action counts only the links that it changed", async ({ app, api, page }) => {
  await api.shorten("tagged", { tags: ["Press"] });
  await api.shorten("resting");
  await api.shorten("plain");
  await api.edit("resting", { is_active: false });
  await app.open();
  await field(page, "Select all on this page").check();
  const bar = page.getByRole("toolbar", { name: "Selected links" });
  const retag = async (name: string, action: string) => {
    await button(bar, "Tag").click();
    await field(app.dialog, "Tag name").fill(name);
    await button(app.dialog, action).click();
  };
  await retag("unused", "Remove tag");
  await app.expectToast("Nothing changed: 3 links did not have the tag");
  await retag("press", "Add tag");
  await app.expectToast("Tagged 2 links; 1 link already had the tag");
  await button(bar, "Resume").click();
  await app.expectToast("Resumed 1 link; 2 links had not been paused");
  await app.act("plain", "Pause");
  await app.expectToast("Paused 1 link");
  await button(bar, "Pause").click();
  await app.expectToast("Paused 2 links; 1 link had already been paused");
});
