// Looking after many links: the trash, the archive, the whole result, updates from a file, and health.

import type { Page } from "@playwright/test";
import { EMAIL, PASSWORD } from "../support/account.ts";
import type { Api } from "../support/api.ts";
import { button, expand, field, heading, link } from "../support/dashboard.ts";
import { download } from "../support/download.ts";
import { expect, test } from "../support/fixtures.ts";

const total = (page: Page) => page.locator("#total");

/** Adds three links more than a page holds, tagged `many`, and an older one without the tag. Returns the many, newest first. */
async function addMany(api: Api): Promise<string[]> {
  await api.shorten("apart");
  const codes = Array.from({ length: 53 }, (_, place) => `item-${100 + place}`);
  for (const code of codes) await api.shorten(code, { tags: ["many"] });
  return codes.reverse();
}

async function selectWholeList(page: Page, links: number): Promise<void> {
  await field(page, "Select all on this page").check();
  await button(page, `Select all ${links}`).click();
  await expect(page.getByRole("toolbar")).toContainText(`All ${links} selected`);
}

test("Delete asks nothing and is undone, from a row, a selection and a link's page", async ({ app, api, page }) => {
  const codes = ["one", "two", "three"];
  for (const code of codes.toReversed()) await api.shorten(code);
  const statuses = () => Promise.all(codes.map((code) => api.visit(code)));
  await app.open();
  await app.act("two", "Delete");
  await app.expectCodes(["one", "three"]);
  expect(await statuses()).toEqual([302, 410, 302]);
  await app.undo("Moved 1 link to the trash");
  await app.expectCodes(codes);

  for (const code of ["one", "three"]) await field(page, `Select ${code}`).check();
  await button(app.bar, "Delete").click();
  await app.expectCodes(["two"]);
  expect(await statuses()).toEqual([410, 302, 410]);
  await app.undo("Moved 2 links to the trash");
  await app.expectCodes(codes);
  await expect(app.bar).toBeHidden();

  await link(page, "example.com/one").click();
  await expect(page).toHaveTitle("one · YouRL");
  await button(page, "Delete").click();
  await app.expectCodes(["two", "three"]);
  await app.undo("Moved one to the trash");
  await app.expectCodes(codes);
  expect(await statuses()).toEqual([302, 302, 302]);
});

test("the trash gives a link back with its clicks, and erases another for good", async ({ app, api, page }) => {
  for (const code of ["erased", "wanted"]) await api.shorten(code);
  await api.visit("wanted");
  await expect.poll(async () => (await api.link("wanted")).click_count).toBe(1);
  for (const code of ["erased", "wanted"]) await api.trash(code);
  await app.open();
  await link(page, "Trash").click();
  await expect(app.rows).toContainText(["To be erased in 30 days", "To be erased in 30 days"]);

  await app.act("wanted", "Restore");
  await app.expectCodes(["erased"]);
  await app.act("erased", "Delete for good");
  await expect(heading(app.dialog, "Delete erased for good?")).toBeVisible();
  await button(app.dialog, "Delete for good").click();
  await expect(page.getByText("The trash is empty")).toBeVisible();
  await expect(button(page, "Undo")).toBeHidden();
  expect(await api.visit("erased")).toBe(410);

  await link(page, "Show all links").click();
  await app.expectCodes(["wanted"]);
  await expect(link(app.rows, "1 click")).toBeVisible();
  expect(await api.visit("wanted")).toBe(302);
});

test("emptying the trash deletes nothing that the page has not shown", async ({ app, api, page, watch }) => {
  watch.provokes(409);
  for (const code of await addMany(api)) await api.trash(code);
  await app.open("/app/links?state=trashed");
  await selectWholeList(page, 53);
  await button(app.bar, "Delete for good").click();
  await page.route("**/api/fn/change_links", async (route) => {
    await api.trash("apart");
    await route.fallback();
  });
  await button(app.dialog, "Delete for good").click();
  await expect(page.getByText("there are now 54 links, not 53")).toBeVisible();
  expect(await api.links({ state: "trashed" })).toHaveLength(54);
});

test("an alias that is in the trash offers to restore its link, or to erase it", async ({ app, api }) => {
  for (const code of ["back", "again"]) {
    await api.shorten(code);
    await api.trash(code);
  }
  const { builder } = app;
  await app.open();
  await expand(builder, "Options");
  await field(builder, "Alias").fill("back");
  await expect(builder).toContainText("“back” belongs to a link in the trash");
  await button(builder, "Restore that link").click();
  await app.expectCodes(["back"]);
  await expect(button(builder, "Restore that link")).toBeHidden();

  await field(builder, "Alias").fill("again");
  await button(builder, "Delete it for good").dblclick();
  await button(builder, "Keep it in the trash").click();
  expect(await api.links({ state: "trashed" })).toHaveLength(1);
  await button(builder, "Delete it for good").click();
  await button(builder, "Erase it with its statistics").click();
  await expect(builder.getByText("Available")).toBeVisible();
  await app.shorten("https://example.org/new");
  await app.expectCodes(["again", "back"]);
  expect((await api.link("again")).long_url).toBe("https://example.org/new");
});

test("an archived link leaves the list and its total, and still redirects and counts", async ({ app, api, page }) => {
  for (const code of ["old", "new"]) await api.shorten(code);
  await api.visit("new");
  await app.open();
  await expect(total(page)).toHaveText("2 links · 1 click");
  await app.act("old", "Archive");
  await app.expectCodes(["new"]);
  await expect(total(page)).toHaveText("1 link · 1 click");
  expect([await api.visit("old"), await api.visit("old")]).toEqual([302, 302]);

  await app.search.fill("old");
  await link(page, "Include archived links").click();
  await expect(app.row("old")).toContainText("Archived");
  await link(page, "Archive").click();
  await expect(total(page)).toHaveText("1 link · 2 clicks");
  await app.act("old", "Unarchive");
  await link(page, "Show all links").click();
  await expect(total(page)).toHaveText("2 links · 3 clicks");
});

test("the whole result, beyond its page, is tagged, given an expiry, exported, and deleted with Undo", async ({ app, api, page }) => {
  const codes = await addMany(api);
  await app.open("/app/links?tag=many");
  await expect(total(page)).toHaveText("53 links · 0 clicks");
  await selectWholeList(page, 53);

  await button(app.bar, "Tag").click();
  await expect(heading(app.dialog, "Tag 53 links")).toBeVisible();
  await app.send("Add tag", { "Tag name": "spring" });
  await app.expectToast("Tagged 53 links");
  await app.actOnSelection("Set the expiry");
  await expect(app.dialog).toContainText(/Asia\/(Kolkata|Calcutta)/);
  await app.send("Set expiry", { "They stop working at": "2099-03-01T09:00" });
  await app.expectToast("Changed the expiry of 53 links");
  const changed = codes.map((short_code) => ({ short_code, tags: ["many", "spring"], expires_at: "2099-03-01T03:30:00Z" }));
  expect(await api.links()).toMatchObject([...changed, { short_code: "apart", tags: [], expires_at: null }]);

  await field(app.bar, "More actions").click();
  const [header, ...lines] = (await download(link(app.bar, "Export as CSV"))).content.trim().split("\n");
  expect(header).toContain("last_clicked_at");
  expect(lines.map((line) => /item-\d+/.exec(line)?.[0]).sort()).toEqual(codes.toSorted());

  await button(app.bar, "Delete").click();
  await expect(page.getByText("No links match")).toBeVisible();
  expect(await api.links()).toMatchObject([{ short_code: "apart" }]);
  await app.undo("Moved 53 links to the trash");
  await expect(total(page)).toHaveText("53 links · 0 clicks");
  await expect(app.bar).toBeHidden();
  expect(await api.links({ tag: "spring" })).toMatchObject(changed);
});

test("the list pages both ways, and a change of filter drops the whole selection", async ({ app, api, page }) => {
  const codes = await addMany(api);
  await app.open("/app/links?tag=many");
  await expect(link(page, "Previous page")).toBeHidden();
  await link(page, "Next page").click();
  await app.expectCodes(codes.slice(50));
  await expect(total(page)).toHaveText("53 links · 0 clicks");
  await link(page, "Previous page").click();
  await app.expectCodes(codes.slice(0, 50));
  await expect(link(page, "Previous page")).toBeHidden();

  await selectWholeList(page, 53);
  await field(page, "Filter by tag").selectOption("All tags");
  await expect(total(page)).toHaveText("54 links · 0 clicks");
  await expect(app.bar).toBeHidden();
  await page.goBack();
  await expect(total(page)).toHaveText("53 links · 0 clicks");
  await expect(app.bar).toBeHidden();
});

test("links are ordered by least and last clicked, and filtered by no clicks since a day", async ({ app, api, page }) => {
  for (const code of ["recent", "never", "popular"]) await api.shorten(code);
  const clicks = async (code: string) => (await api.link(code)).click_count;
  for (const code of ["popular", "popular"]) await api.visit(code);
  await expect.poll(() => clicks("popular")).toBe(2);
  // Two clicks within one second could tie for the last.
  const second = Math.floor(Date.now() / 1000);
  await expect.poll(() => Math.floor(Date.now() / 1000)).toBeGreaterThan(second);
  await api.visit("recent");
  await app.open();
  await field(page, "Order").selectOption("Least clicked");
  await app.expectCodes(["never", "recent", "popular"]);
  await field(page, "Order").selectOption("Last clicked");
  await app.expectCodes(["recent", "popular", "never"]);

  const since = field(page, "No clicks since");
  await since.fill("2020-01-01");
  await app.expectCodes(["never"]);
  await app.reload();
  await expect(since).toHaveValue("2020-01-01");
  await since.fill("2099-01-01");
  await app.expectCodes(["recent", "popular", "never"]);
});

test("an edited export updates its links only when asked to, after a preview of each change", async ({ app, api, page }) => {
  await api.shorten("menu", { title: "Lunch" });
  await api.shorten("same");
  await app.open("/app/import");
  const { name, content } = await download(page.getByRole("link", { name: "Export as CSV" }));
  const buffer = Buffer.from(content.replace("example.com/menu", "example.org/carte").replace("Lunch", "Dinner"));
  await page.getByLabel("File to import").setInputFiles({ name, mimeType: "text/csv", buffer });
  await expect(page.getByText("To import", { exact: true })).toBeVisible();
  await expect(button(page, "Update 1 link")).toBeHidden();

  await field(page, "Links that are here already").selectOption("Update from the file");
  const changes = page.getByRole("list", { name: "Changes" }).getByRole("definition");
  await expect(changes).toHaveText(["https://example.com/menu", "https://example.org/carte", "Lunch", "Dinner"]);
  expect(await api.link("menu")).toMatchObject({ long_url: "https://example.com/menu", title: "Lunch" });
  await button(page, "Update 1 link").click();
  await expect(link(page, "See your links")).toBeVisible();
  expect(await api.links()).toMatchObject([{ long_url: "https://example.com/same" }, { long_url: "https://example.org/carte", title: "Dinner" }]);
});

test("Check now is refused until an admin switches checks on, and then visits no private address", async ({ app, api, admin, page, destination, watch }) => {
  watch.provokes(403);
  // With checks on, no link of this server may lead anywhere but to the test's own site.
  for (const code of ["two", "one"]) await api.shorten(code, { long_url: `${destination}/${code}` });
  await app.open("/app/links?state=broken");
  await expect(page.getByText("An admin can switch them on")).toBeVisible();
  await link(page, "Show all links").click();
  await app.act("one", "Check now");
  await app.expectToast("Destination checks are off on this server");

  await admin.open("/app/admin");
  await admin.show("Server");
  await admin.choose("Destination checks", "Switch on");
  await expect(admin.entries.locator(".badge")).toHaveText(["Not scheduled", "On", "Off"]);

  await app.act("one", "Check now");
  await app.expectToast("one could not be checked: it leads to");
  await field(page, "Select all on this page").check();
  await app.actOnSelection("Check now");
  await app.expectToast("Checked 2 links: 2 that could not be checked");
  await field(page, "Filter by state").selectOption("Broken");
  await expect(page.getByText("No broken links")).toBeVisible();
});

test("set-up offers to switch on titles and checks", async ({ guest, page, server }) => {
  await guest.open(await server.setupLink());
  const offer = field(page, "Fetch titles and find broken links");
  await expect(offer).not.toBeChecked();
  await offer.check();
  await field(page, "Email").fill(EMAIL);
  await field(page, "Password").fill(PASSWORD);
  await button(page, "Create account").click();
  await expect(page).toHaveTitle("Links · YouRL");
  await guest.open("/app/admin/server");
  await expect(guest.entries.locator(".badge")).toHaveText(["Not scheduled", "On", "On"]);
});
