import { Dashboard, button, field, heading, link } from "../support/dashboard.ts";
import { expect, test } from "../support/fixtures.ts";

test("a link's page opens on its figures, with the editor a tab, a key or an older address away", async ({ app, api, page }) => {
  await api.shorten("menu");
  const url = field(page, "Destination URL");
  await app.open();
  await link(app.row("menu"), "0 clicks").click();
  await expect(page).toHaveURL("/app/links/menu");
  await expect(app.total("Clicks")).toHaveText("0");
  await expect(page.getByTitle("https://example.com/menu", { exact: true }).first()).toBeVisible();
  await expect(url).toBeHidden();
  await page.keyboard.press("e");
  await expect(url).toBeFocused();
  await expect(app.total("Clicks")).toBeHidden();

  await app.open();
  await app.open("/app/links/menu#edit");
  await expect(url).toBeFocused();
});

test("a link is edited, restored from its history, paused and deleted", async ({ app, api, page, destination }) => {
  await api.shorten("moving", { long_url: `${destination}/old`, expires_at: "2099-03-01T03:30:45Z" });
  await app.openSettings("moving");
  await expect(page).toHaveTitle("moving · YouRL");
  await expect(field(page, "Expiry date and time")).toHaveValue("2099-03-01T09:00");
  const [title, history] = [page.getByRole("heading", { level: 1 }), app.section("History")];

  await field(page, "Destination URL").fill(`${destination}/new`);
  await field(page, "Title").fill("Moved");
  await button(page, "Save changes").click();
  await expect(history.getByRole("listitem")).toContainText([/Changed the destination, title.*ada@example\.com/, "Created"]);
  expect(await app.follow(title)).toBe(`${destination}/new`);
  expect((await api.link("moving")).expires_at).toBe("2099-03-01T03:30:45Z");

  await history.getByRole("button", { name: /^Restore .*\/old$/ }).click();
  await expect(field(page, "Destination URL")).toHaveValue(`${destination}/old`);
  await expect(field(page, "Title")).toHaveValue("Moved");
  expect(await app.follow(title)).toBe(`${destination}/old`);

  await button(page, "Pause").click();
  await expect(button(page, "Resume")).toBeVisible();
  expect(await api.visit("moving")).toBe(410);
  await button(page, "Delete").click();
  await expect(page.getByText("No links yet")).toBeVisible();
});

test("two editors cannot silently overwrite each other", async ({ app, api, page, context, watch }) => {
  watch.provokes(409);
  await api.shorten("shared");
  await app.openSettings("shared");
  await field(page, "Note").fill("Mine");

  const other = new Dashboard(await context.newPage());
  await other.openSettings("shared");
  await field(other.page, "Title").fill("Theirs");
  await button(other.page, "Save changes").click();
  await other.expectToast("Changes saved");
  await other.page.close();

  await button(page, "Save changes").click();
  await expect(page.getByRole("alert")).toBeVisible();
  expect(await api.link("shared")).toMatchObject({ title: "Theirs", note: null });
  await button(page, "Load their changes").click();
  await expect(field(page, "Title")).toHaveValue("Theirs");
  await button(page, "Save changes").click();
  await app.expectToast("Changes saved");
  expect(await api.link("shared")).toMatchObject({ title: "Theirs", note: "Mine" });
});

test("codes with a slash or in another script have working pages", async ({ app, api, page, destination, watch }) => {
  const codes = ["docs/start", "東京/привет"];
  for (const code of codes) await api.shorten(code, { long_url: `${destination}/here` });
  await app.open();
  for (const code of codes) {
    await app.act(code, "Edit");
    await expect(page).toHaveTitle(`${code} · YouRL`);
    await app.reload();
    await field(page, "Title").fill("Edited");
    await button(page, "Save changes").click();
    await app.expectToast("Changes saved");
    expect((await api.link(code)).title).toBe("Edited");
    expect(await app.follow(page.getByRole("heading", { level: 1 }))).toBe(`${destination}/here`);
    await app.showTab("Statistics");
    await expect(app.total("Clicks")).toHaveText("1");
    await link(page, "All links").click();
    await expect(heading(page, "Links")).toBeVisible();
  }

  watch.provokes(404);
  await app.open("/app/links/never-made");
  await expect(page.getByRole("alert")).toContainText("Not found");
});
