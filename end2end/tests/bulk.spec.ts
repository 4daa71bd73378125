import { TRASH, button, field, heading } from "../support/dashboard.ts";
import { expect, test } from "../support/fixtures.ts";

test("a shift-clicked range is tagged, paused, resumed and deleted", async ({ app, api, page }) => {
  for (const code of ["five", "four", "three", "two", "one"]) await api.shorten(code);
  await app.open();
  const bar = page.getByRole("toolbar", { name: "Selected links" });
  await field(page, "Select all on this page").check();
  await expect(bar).toContainText("5 selected");
  await button(bar, "Clear the selection").click();
  await expect(bar).toBeHidden();
  await field(page, "Select two").click();
  await field(page, "Select four").click({ modifiers: ["Shift"] });
  await expect(bar).toContainText("3 selected");

  await button(bar, "Tag").click();
  await field(app.dialog, "Tag name").fill("middle");
  await button(app.dialog, "Add tag").click();
  await app.expectToast("Tagged 3 links");
  expect((await api.link("three")).tags).toEqual(["middle"]);
  expect((await api.link("five")).tags).toEqual([]);

  await button(bar, "Pause").click();
  await expect(app.rows.getByText("Paused")).toHaveCount(3);
  expect(await api.visit("three")).toBe(410);
  await button(bar, "Resume").click();
  await expect(app.rows.getByText("Paused")).toHaveCount(0);
  expect(await api.visit("three")).toBe(302);

  await button(bar, "Delete").click();
  await app.expectToast("Moved 3 links to the trash");
  await app.expectCodes(["one", "five"]);
  await expect(bar).toBeHidden();

  await app.act("one", "Pause");
  await expect(app.row("one").getByText("Paused")).toBeVisible();
  await app.act("one", "Delete");
  await app.expectCodes(["five"]);

  await app.open(TRASH);
  await field(page, "Select two").click();
  await field(page, "Select four").click({ modifiers: ["Shift"] });
  await button(bar, "Delete for good").click();
  await button(app.dialog, "Cancel").click();
  await button(bar, "Delete for good").click();
  await expect(heading(app.dialog, "Delete 3 links for good?")).toBeVisible();
  await button(app.dialog, "Delete for good").click();
  await app.expectToast("Deleted 3 links for good");
  await app.expectCodes(["one"]);
  await expect(bar).toBeHidden();
});

test("Back closes the question about a selection", async ({ app, api, page }) => {
  for (const code of ["two", "one"]) {
    await api.shorten(code);
    await api.trash(code);
  }
  await app.open(TRASH);
  await app.search.fill("two");
  await app.expectCodes(["two"]);
  await field(page, "Select two").check();
  await button(app.bar, "Delete for good").click();
  await expect(app.dialog).toBeVisible();
  await page.goBack();
  await expect(app.dialog).toBeHidden();
  await app.expectCodes(["one", "two"]);
});
