import { PHONE } from "../support/browser.ts";
import { button, field, link, expand } from "../support/dashboard.ts";
import { download } from "../support/download.ts";
import { expect, test } from "../support/fixtures.ts";

test("clicks arrive live, and are filtered by a click and exported", async ({ app, api, page }) => {
  await api.shorten("counted");
  await app.open("/app/stats");
  await expect(page.getByText("No clicks in this range")).toBeVisible();

  await api.visit("counted", { referer: "https://news.example.org/story" });
  await expect(app.total("Clicks")).toHaveText("1");
  await api.visit("counted", { referer: "https://news.example.org/", "user-agent": PHONE.userAgent });
  await api.visit("counted");
  await api.visit("counted", { "user-agent": "Googlebot/2.1 (+http://www.google.com/bot.html)" });
  await expect(app.total("Bots")).toHaveText("1");
  await expect(app.total("Clicks")).toHaveText("3");
  await expect(app.total("Visitors")).toHaveText("2");

  await app.section("Referrers").getByRole("link", { name: "news.example.org" }).click();
  await expect(app.total("Clicks")).toHaveText("2");
  await app.section("Devices").getByRole("link", { name: "Mobile" }).click();
  await expect(app.total("Clicks")).toHaveText("1");
  await app.reload();
  await expect(app.total("Clicks")).toHaveText("1");
  await link(page, "Remove the filter Device: Mobile").click();
  await expect(app.total("Clicks")).toHaveText("2");

  const exported = async (name: string) => {
    await expand(page, "Export");
    return (await download(link(page, name))).content.trim().split("\n");
  };
  const clicks = await exported("Each click, as JSON Lines");
  expect(clicks.map((line) => JSON.parse(line) as unknown)).toMatchObject([{ referrer: "news.example.org" }, { referrer: "news.example.org" }]);
  expect(clicks.join()).not.toContain("127.0.0.1");
  expect((await exported("This report, as CSV")).join()).toContain("news.example.org");

  await app.section("Top links").getByRole("link", { name: "/counted" }).click();
  await expect(page).toHaveTitle("counted · YouRL");
  await expect(app.total("Clicks")).toHaveText("2");
});

test("the chart follows the range, and has a tooltip and a text alternative", async ({ app, api, page, isMobile, watch }) => {
  await api.shorten("counted");
  await api.visit("counted");
  await app.open("/app/stats");
  const chart = page.getByRole("img", { name: /^A chart of 1 click\./ });
  const periods = app.section("Clicks over time, as a table").getByRole("rowheader");
  const range = page.getByRole("navigation", { name: "Range" });
  await expand(page, "Show as a table");
  await expect(periods).toHaveCount(30);
  await expect(page.getByText(/in the time zone Asia\/(Kolkata|Calcutta)/)).toBeVisible();

  await (isMobile ? chart.tap() : chart.hover());
  await expect(page.getByRole("tooltip")).toContainText("0 clicks");
  await chart.focus();
  await chart.blur();
  await chart.press("ArrowRight");
  await expect(page.getByRole("tooltip")).toContainText(await periods.first().innerText());

  await link(range, "90 days").click();
  await expect(periods).toHaveCount(90);
  await expect(link(range, "90 days")).toHaveAttribute("aria-current", "true");

  const choose = async (from: string, to: string) => {
    await expand(page, "Choose a range");
    await field(page, "From").fill(from);
    await field(page, "To").fill(to);
    await button(page, "Apply").click();
  };
  await choose("2020-02-01", "2020-02-10");
  await expect(page).toHaveURL("/app/stats?from=2020-02-01&to=2020-02-10");
  await expect(page.getByText("No clicks in this range")).toBeVisible();
  await page.goBack();
  await expect(app.total("Clicks")).toHaveText("1");

  watch.provokes(422);
  await choose("2020-02-10", "2020-02-01");
  await expect(page.getByRole("alert")).toBeVisible();
  await link(range, "7 days").click();
  await expect(page.getByRole("alert")).toBeHidden();
});
