// What a report's controls and notes say is what its figures show.

import { button, field, link, expand } from "../support/dashboard.ts";
import { download } from "../support/download.ts";
import { expect, test } from "../support/fixtures.ts";

test("a refused zone shows no figures, and Back restores them and the zone's field", async ({ app, api, page, watch }) => {
  watch.provokes(422);
  await api.shorten("counted");
  await api.visit("counted");
  await app.open("/app/stats");
  await expect(app.total("Clicks")).toHaveText("1");
  const choose = async (zone: string) => {
    await expand(page, "Choose a range");
    // For some hours of each day, the viewer's today has already ended in Tokyo.
    await field(page, "To").fill(new Date().toLocaleDateString("sv", { timeZone: "Asia/Tokyo" }));
    await field(page, "Time zone").fill(zone);
    await button(page, "Apply").click();
  };
  await choose("Asia/Tokyo");
  await expect(page.getByText("in the time zone Asia/Tokyo")).toContainText("each UTC day, which in this zone begins at 09:00");

  await choose("Mars/Olympus");
  await expect(page.getByRole("alert")).toContainText("is not a time zone");
  await link(page, "7 days").click();
  await expect(link(page, "7 days")).toHaveAttribute("aria-current", "true");
  for (const stale of [app.total("Clicks"), app.section("Top links"), page.getByText("in the time zone"), page.locator("summary", { hasText: "Export" })]) {
    await expect(stale).toBeHidden();
  }

  await page.goBack();
  await page.goBack();
  await expect(app.total("Clicks")).toHaveText("1");
  await expect(field(page, "Time zone")).toHaveValue("Asia/Tokyo");
  await page.goBack();
  await expect(field(page, "Time zone")).toHaveValue("");
});

test("offline, figures stay only while they are those that were asked for", async ({ app, api, page, watch }) => {
  watch.provokesLostRequests();
  await api.shorten("counted");
  await api.visit("counted", { referer: "https://news.example.org/" });
  await api.visit("counted");
  await app.open("/app/stats");
  await expect(app.total("Clicks")).toHaveText("2");
  await page.context().setOffline(true);
  await expect(page.getByRole("alert")).toContainText("cannot be reached");
  await expect(app.total("Clicks")).toHaveText("2");

  await app.section("Referrers").getByRole("link", { name: "news.example.org" }).click();
  await expect(app.total("Clicks")).toBeHidden();
  await page.goBack();
  await expect(app.total("Clicks")).toHaveText("2");
  await page.goForward();
  await expect(app.total("Clicks")).toBeHidden();
  await page.context().setOffline(false);
  await expect(app.total("Clicks")).toHaveText("1");
});

test("offline, the list shows no rows that its filter would leave out", async ({ app, api, page, watch }) => {
  watch.provokesLostRequests();
  await api.shorten("active");
  await api.shorten("resting");
  await api.edit("resting", { is_active: false });
  await app.open();
  await field(app.builder, "Destination URL").fill("example.com/typed");
  await field(page, "Select active").check();
  await page.context().setOffline(true);
  await field(page, "Filter by state").selectOption("Paused");
  await expect(app.rows).toHaveCount(0);
  await expect(page.getByRole("toolbar", { name: "Selected links" })).toBeHidden();
  await expect(button(page.getByRole("alert"), "Try again")).toBeVisible();
  await page.context().setOffline(false);
  await app.expectCodes(["resting"]);
  await expect(field(app.builder, "Destination URL")).toHaveValue("example.com/typed");
});

test("a top link opens on the same range, zone and filters", async ({ app, api, page }) => {
  await api.shorten("counted");
  await api.visit("counted", { referer: "https://news.example.org/" });
  await api.visit("counted");
  const query = "days=7&tz=Asia%2FTokyo&referrer=news.example.org";
  await app.open(`/app/stats?${query}`);
  await app.section("Top links").getByRole("link", { name: "/counted" }).click();
  await expect(page).toHaveURL(`/app/links/counted?${query}`);
  await expect(page).toHaveTitle("counted · YouRL");
  await expect(app.total("Clicks")).toHaveText("1");
});

test("a time's tooltip is on the viewer's clock, whichever half rendered it", async ({ app, api }) => {
  const { created_at } = await api.shorten("timed");
  const local = `${new Date(created_at).toLocaleString("sv", { timeZone: "Asia/Kolkata" })} +05:30`;
  await app.open();
  await expect(app.row("timed").locator("time")).toHaveAttribute("title", local);
  await app.goTo("Tags");
  await app.goTo("Links");
  await expect(app.row("timed").locator("time")).toHaveAttribute("title", local);
});

test("the export of clicks says beforehand what retention has removed", async ({ app, api, page }) => {
  await api.shorten("counted");
  await api.visit("counted");
  const warning = page.getByText(/^Individual clicks are kept from \d{4}-/);
  await app.open("/app/stats?days=3650");
  await expect(app.total("Clicks")).toHaveText("1");
  await expand(page, "Export");
  await expect(warning).toBeVisible();
  expect((await download(link(page, "Each click, as CSV"))).content).toContain(",counted,");

  await link(page, "7 days").click();
  await expand(page, "Export");
  await expect(link(page, "Each click, as CSV")).toHaveAttribute("href", /interval=day/);
  await expect(warning).toBeHidden();
});

test("a chart's labels neither overlap nor leave its card", async ({ app, api, page }) => {
  await api.shorten("counted");
  await api.visit("counted");
  const ranges = ["days=1", "days=2", "days=3", "days=7&interval=hour", "days=30", "days=130&interval=month", "days=160&interval=month", "days=335", "days=365"];
  for (const range of ranges) {
    await app.open(`/app/stats?${range}`);
    const labels = page.getByRole("img", { name: /^A chart of 1 click/ }).locator("text[y='100%']:visible");
    await expect(labels.nth(1)).toBeVisible();
    for (const width of [320, 390, 640]) {
      await page.setViewportSize({ width, height: 740 });
      const boxes = await labels.evaluateAll((all) => all.map((label) => label.getBoundingClientRect().toJSON() as DOMRect));
      const clashes = boxes.filter((a, place) => boxes.slice(place + 1).some((b) => a.right > b.left && Math.abs(a.top - b.top) < 5));
      expect.soft(clashes, `${range} at ${width} px`).toEqual([]);
      expect.soft(boxes.filter((box) => box.left < 16 || box.right > width - 16), `${range} at ${width} px`).toEqual([]);
    }
  }
});
