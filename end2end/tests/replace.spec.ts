import type { Page } from "@playwright/test";
import type { Api } from "../support/api.ts";
import { button, field, link } from "../support/dashboard.ts";
import { expect, test } from "../support/fixtures.ts";

/** Before and after, for each change in turn. */
const changes = (page: Page) => page.getByRole("list", { name: "Changes" }).getByRole("definition");

const destinations = async (api: Api) => (await api.links()).map((it) => it.long_url).reverse();

async function preview(page: Page, find: string, replace: string): Promise<void> {
  await field(page, "Find").fill(find);
  await field(page, "Replace with").fill(replace);
  await button(page, "Preview").click();
}

for (const javaScriptEnabled of [true, false]) {
  test.describe(javaScriptEnabled ? "with script" : "without script", () => {
    test.use({ javaScriptEnabled, contextOptions: { reducedMotion: "reduce" } });

    test("a host is previewed and replaced, and the undo spares a link edited since", async ({ app, api, page }) => {
      const moving = ["https://old.example/a", "https://old.example/b"];
      const alike = ["https://old.example.evil.org/", "https://example.com/?from=old.example"];
      for (const [place, long_url] of [...moving, ...alike].entries()) await api.shorten(`link-${place}`, { long_url });
      const result = app.section("Result");
      await app.open();
      await link(page, "Find and replace").click();
      await preview(page, "old.example", "new.example");
      await expect(result).toContainText("2 links would change");
      expect((await changes(page).allInnerTexts()).sort()).toEqual(["https://new.example/a", "https://new.example/b", ...moving]);
      expect(await destinations(api)).toEqual([...moving, ...alike]);

      await button(page, "Change 2 links").click();
      await expect(result).toContainText("Changed 2 links");
      expect(await destinations(api)).toEqual(["https://new.example/a", "https://new.example/b", ...alike]);

      await api.edit("link-1", { long_url: "https://new.example/edited" });
      await button(result, "Undo").click();
      await expect(result).toContainText("Undid the change to 1 link, and left 1 edited or erased since");
      expect(await destinations(api)).toEqual(["https://old.example/a", "https://new.example/edited", ...alike]);
    });
  });
}

test("editing a field hides the stale preview, and a double click applies the new one once", async ({ app, api, page }) => {
  await api.shorten("menu");
  await app.open("/app/replace?mode=text&find=menu&replace=carte");
  const result = app.section("Result");
  await expect(changes(page)).toHaveText(["https://example.com/menu", "https://example.com/carte"]);
  await field(page, "What to change").selectOption("A host");
  await expect(result).toBeHidden();
  await field(page, "What to change").selectOption("Plain text");
  await expect(result).toBeVisible();
  // A second run of this one would change the link again.
  await field(page, "Replace with").fill("menu-2");
  await expect(result).toBeHidden();
  await button(page, "Preview").click();
  await expect(changes(page)).toHaveText(["https://example.com/menu", "https://example.com/menu-2"]);

  const sent: string[] = [];
  page.on("request", (request) => /\/(apply|undo)_replace$/.test(request.url()) && sent.push(request.url()));
  await button(page, "Change 1 link").dblclick();
  await expect(result).toContainText("Changed 1 link");
  expect(sent).toHaveLength(1);
  expect(await destinations(api)).toEqual(["https://example.com/menu-2"]);
});

test("bad input is refused at its field, and a link that cannot take the change is listed with why", async ({ app, api, page }) => {
  const crowded = `https://example.com/${"zz/".repeat(200)}`;
  await api.shorten("crowded", { long_url: crowded });
  await api.shorten("short", { long_url: "https://example.com/zz" });
  const [result, refused] = [app.section("Result"), page.getByRole("list", { name: "Refused links" }).getByRole("listitem")];
  await app.open("/app/replace");
  await preview(page, " ", "new.example");
  await expect(field(page, "Find")).toHaveAccessibleDescription(/It cannot be empty/);
  await preview(page, "example.com", "new.example/path");
  await expect(field(page, "Replace with")).toHaveAccessibleDescription(/Give a host/);
  await expect(result).toBeHidden();

  await field(page, "What to change").selectOption("Plain text");
  await preview(page, "https://", "javascript:");
  await expect(result).toContainText("0 links would change, and 2 would be refused");
  await expect(result.getByRole("button")).toHaveCount(0);

  const long = "y".repeat(400);
  await preview(page, "zz", long);
  await expect(refused).toHaveText([/crowded.*too long/]);
  await button(page, "Change 1 link").click();
  await expect(result).toContainText("Changed 1 link. 1 link could not be changed");
  await expect(refused).toHaveText([/crowded.*too long/]);
  expect(await destinations(api)).toEqual([crowded, `https://example.com/${long}`]);
});

test("a replace keeps to the list's filter, or to its selection", async ({ app, api, page }) => {
  await api.shorten("plain");
  for (const code of ["lunch", "dinner"]) await api.shorten(code, { tags: ["food"] });
  await app.open("/app/links?tag=food");
  await field(page, "Select lunch").check();
  await app.actOnSelection("Find and replace");
  await preview(page, "example.com", "example.org");
  await expect(changes(page)).toHaveText(["https://example.com/lunch", "https://example.org/lunch"]);
  await link(page, "Search all links").click();
  await expect(button(page, "Change 3 links")).toBeVisible();

  await app.open("/app/links?tag=food");
  await link(page, "Find and replace").click();
  await expect(page.getByText("Only in these links")).toContainText("tagged “food”");
  await preview(page, "example.com", "example.org");
  await button(page, "Change 2 links").click();
  await expect(app.section("Result")).toContainText("Changed 2 links");
  expect(await destinations(api)).toEqual(["https://example.com/plain", "https://example.org/lunch", "https://example.org/dinner"]);
});
