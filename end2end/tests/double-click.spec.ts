// One intention sends one request, however many clicks or keys it comes as.

import type { Locator, Page } from "@playwright/test";
import { button, field, expand } from "../support/dashboard.ts";
import { expect, test } from "../support/fixtures.ts";

/** The requests to a server function, as they are sent. */
function requestsTo(page: Page, name: string): string[] {
  const sent: string[] = [];
  page.on("request", (request) => request.url().endsWith(`/api/fn/${name}`) && sent.push(request.postData() ?? ""));
  return sent;
}

/** A double click whose second half comes only after `between`, at the same point. */
async function slowDoubleClick(control: Locator, between: () => Promise<unknown>): Promise<void> {
  const { mouse } = control.page();
  await control.click();
  await between();
  await mouse.down({ clickCount: 2 });
  await mouse.up({ clickCount: 2 });
}

test("a double click on a form that can succeed only once shows its success alone", async ({ app, page }) => {
  await app.open();
  const [created, added] = [requestsTo(page, "shorten"), requestsTo(page, "add_code")];
  await field(app.builder, "Destination URL").fill("https://example.com/menu");
  await expand(app.builder, "Options");
  await field(app.builder, "Alias").fill("menu");
  await button(app.builder, "Shorten").dblclick();
  await app.act("menu", "Edit");
  await field(page, "Another code").fill("carte");
  await button(page, "Add code").dblclick();
  await expect(button(page, "Remove carte")).toBeVisible();
  await expect(page.locator("[aria-invalid]")).toHaveCount(0);
  expect([created.length, added.length]).toEqual([1, 1]);
});

test("a button that is pressed again while its answer is slow sends once", async ({ app, api, page }) => {
  await api.shorten("menu");
  await app.open("/app/links/menu");
  const sent = requestsTo(page, "set_active");
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route("**/api/fn/set_active", (route) => released.then(() => route.continue()));
  await button(page, "Pause").dblclick();
  await button(page, "Pause").click();
  await page.keyboard.press("Enter");
  release();
  await expect(button(page, "Resume")).toBeVisible();
  expect(sent).toHaveLength(1);

  await button(page, "Resume").click();
  await app.expectToast("Link resumed");
});

test("the second half of a double click does not press what has taken the button's place", async ({ app, api, page }) => {
  await api.shorten("menu");
  await app.open("/app/links/menu");
  const sent = requestsTo(page, "set_active");
  await slowDoubleClick(button(page, "Pause"), () => expect(button(page, "Resume")).toBeVisible());
  await api.trash("menu");
  await app.reload();
  const changed = requestsTo(page, "change_link");
  await slowDoubleClick(button(page, "Delete for good"), () => expect(app.dialog).toBeVisible());
  await expect(app.dialog).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(app.dialog).toBeHidden();
  await slowDoubleClick(button(page, "Restore"), () => expect(button(page, "Resume")).toBeVisible());
  expect([sent.length, changed.length]).toEqual([1, 1]);
});

test("a second press just after a fast answer is ignored, and a new entry is not", async ({ app, page }) => {
  await app.open("/app/settings");
  const sent = requestsTo(page, "set_name");
  const [name, save] = [field(page, "Name"), button(page, "Save profile")];
  // With the clock stopped, no machine is too slow for "just after".
  await page.clock.setFixedTime(Date.now());
  await name.fill("Ada");
  await save.click();
  await app.expectToast("Profile saved");
  await save.click();
  await page.keyboard.press("Enter");

  await name.fill("Lin");
  await name.press("Enter");
  await expect(field(page, "Account")).toHaveText("L");
  expect(sent).toEqual(["name=Ada", "name=Lin"]);
});

test("Enter, held down, opens a dialog and goes no further", async ({ app, api, page }) => {
  await api.shorten("menu", { tags: ["food"] });
  await app.open("/app/tags");
  const sent = requestsTo(page, "rename_tag");
  await button(page, "Rename food").focus();
  for (let repeat = 0; repeat < 4; repeat++) await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");
  await field(app.dialog, "New name").fill("meals");
  await page.keyboard.down("Enter");
  await expect(button(page, "Rename meals")).toBeVisible();
  for (let repeat = 0; repeat < 4; repeat++) await page.keyboard.down("Enter");
  await expect(app.dialog).toBeHidden();
  expect(sent).toHaveLength(1);
});

test("a double click on a button of the bulk bar sends once", async ({ app, api, page }) => {
  await api.shorten("menu");
  await app.open();
  const sent = requestsTo(page, "change_links");
  await field(page, "Select menu").check();
  await button(page.getByRole("toolbar"), "Pause").dblclick();
  await expect(app.row("menu")).toContainText("Paused");
  expect(sent).toHaveLength(1);

  const undone = requestsTo(page, "undo_change");
  await button(app.bar, "Delete").dblclick();
  await app.expectCodes([]);
  await button(page, "Undo").dblclick();
  await app.expectCodes(["menu"]);
  expect([sent.length, undone.length]).toEqual([2, 1]);
});
