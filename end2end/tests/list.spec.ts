import { field, link } from "../support/dashboard.ts";
import { expect, test } from "../support/fixtures.ts";

test("search follows the typing, in any case and script, and lives in the address bar", async ({ app, api, page }) => {
  await api.shorten("percent", { title: "100%25 or 50% off" });
  await api.shorten("research", { title: "R&D" });
  await api.shorten("russian", { title: "Весенняя распродажа" });
  await api.shorten("japan", { tags: ["東京"] });
  await api.shorten("docs", { long_url: "https://example.org/Handbook" });
  await app.open();

  const searches = { "50%": "percent", "r&d": "research", ВЕСЕННЯЯ: "russian", 東京: "japan", hANDBOOK: "docs", RESEAR: "research", "0%25": "percent" };
  for (const [text, code] of Object.entries(searches)) {
    await app.search.selectText();
    await app.search.pressSequentially(text);
    await expect(page).toHaveURL((url) => url.searchParams.get("q") === text);
    await app.expectCodes([code]);
    await expect(app.search).toBeFocused();
    await expect(app.search).toHaveValue(text);
  }

  await app.reload();
  await expect(app.search).toHaveValue("0%25");
  await app.expectCodes(["percent"]);

  await app.search.fill("nothing like it");
  await expect(page.getByText("No links match")).toBeVisible();
  await link(page, "Show all links").click();
  await expect(app.rows).toHaveCount(5);
  await expect(app.search).toHaveValue("");
  await page.goBack();
  await expect(app.search).toHaveValue("nothing like it");
  await expect(app.rows).toHaveCount(0);
});

test("going back from a search empties the search field", async ({ app, api, page }) => {
  await api.shorten("one");
  await api.shorten("two");
  await app.open();
  await app.search.fill("one");
  await app.expectCodes(["one"]);
  await page.goBack();
  await app.expectCodes(["two", "one"]);
  await expect(app.search).toHaveValue("");
});

test("filters and order combine, and survive reload and back", async ({ app, api, page }) => {
  await api.shorten("popular", { tags: ["a&b"] });
  await api.shorten("resting", { tags: ["a&b"] });
  await api.shorten("plain");
  await api.edit("resting", { is_active: false });
  for (const code of ["popular", "popular", "plain"]) await api.visit(code);
  await app.open();
  await app.expectCodes(["plain", "resting", "popular"]);

  await field(page, "Order").selectOption("Most clicked");
  await app.expectCodes(["popular", "plain", "resting"]);
  await field(page, "Filter by tag").selectOption("a&b");
  await app.expectCodes(["popular", "resting"]);
  await field(page, "Filter by state").selectOption("Paused");
  await app.expectCodes(["resting"]);

  await app.reload();
  await app.expectCodes(["resting"]);
  await expect(field(page, "Filter by tag")).toHaveValue("a&b");
  await expect(field(page, "Filter by state")).toHaveValue("paused");
  await page.goBack();
  await app.expectCodes(["popular", "resting"]);
  await expect(field(page, "Filter by state")).toHaveValue("");
  await field(page, "Filter by state").selectOption("Expired");
  await expect(page.getByText("No links match")).toBeVisible();
});

test("paging keeps its order while links are added, and a search covers every page", async ({ app, api, page }) => {
  const codes = Array.from({ length: 53 }, (_, place) => `item-${100 + place}`);
  for (const code of codes) await api.shorten(code);
  codes.reverse();
  await app.open();
  await app.expectCodes(codes.slice(0, 50));
  await link(page, "Next page").click();
  await app.expectCodes(codes.slice(50));
  await expect(link(page, "Next page")).toBeHidden();

  await api.shorten("latest");
  await app.reload();
  await app.expectCodes(codes.slice(50));
  await link(page, "First page").click();
  await app.expectCodes(["latest", ...codes.slice(0, 49)]);
  await app.search.fill("item-100");
  await app.expectCodes(["item-100"]);
});
