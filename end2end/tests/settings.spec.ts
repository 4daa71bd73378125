import { EMAIL, PASSWORD, startSession } from "../support/account.ts";
import { Api } from "../support/api.ts";
import { Dashboard, button, field } from "../support/dashboard.ts";
import { DESTINATION_TITLE } from "../support/destination.ts";
import { expect, test } from "../support/fixtures.ts";

test("the name and the password are changed, and other sessions ended", async ({ app, page, request, server, watch }) => {
  watch.provokes(401);
  const isOtherSignedIn = async () => (await request.get("/app/links", { maxRedirects: 0 })).ok();
  await startSession(request, server.url);
  await app.open("/app/settings");
  await field(page, "Name").fill("Ада Lovelace");
  await button(page, "Save profile").click();
  await app.expectToast("Profile saved");
  await expect(field(page, "Account")).toHaveText("А");

  const sessions = app.section("Sessions").getByRole("listitem");
  await expect(sessions).toHaveCount(2);
  expect(await isOtherSignedIn()).toBe(true);
  await button(sessions, "End session").click();
  await expect(sessions).toHaveText([/This browser/]);
  expect(await isOtherSignedIn()).toBe(false);

  await startSession(request, server.url);
  await field(page, "Current password").fill("not the password");
  await field(page, "New password").fill("a newer password");
  await button(page, "Change password").click();
  await expect(field(page, "Current password")).toHaveAccessibleDescription("That is not your current password.");
  await field(page, "Current password").fill(PASSWORD);
  await button(page, "Change password").click();
  await app.expectToast("Password changed");
  expect(await isOtherSignedIn()).toBe(false);
  await startSession(request, server.url, EMAIL, "a newer password");

  await app.reload();
  await expect(field(page, "Name")).toHaveValue("Ада Lovelace");
});

test("an API key is shown once, keeps to its access, and is revoked", async ({ app, page, server }) => {
  await app.open("/app/settings");
  const keys = app.section("API keys");
  await field(keys, "Key name").fill("Reports");
  await field(keys, "Access").selectOption("Read-only");
  await field(keys, "Expires").selectOption("In 7 days");
  await button(keys, "Create key").click();
  await button(keys, "Copy the key").click();
  await app.expectToast("Copied");
  const secret = await app.clipboard();
  const row = keys.getByRole("listitem").filter({ hasText: "Reports" });
  await expect(row).toContainText(/Read-only.*Never used.*Expires in 7 days/);

  const reader = new Api(server.url, secret);
  expect((await reader.send("GET", "links")).status).toBe(200);
  expect((await reader.send("POST", "shorten", { long_url: "https://example.com/" })).status).toBe(403);
  await app.reload();
  await expect(row).toContainText("Last used");
  expect(await page.content()).not.toContain(secret);

  await button(row, "Revoke Reports").click();
  await button(app.dialog, "Revoke key").click();
  await expect(row).toHaveCount(0);
  expect((await reader.send("GET", "links")).status).toBe(401);
});

test("a bookmarklet from an earlier release fills in the builder, and the quota counts its link", async ({ app, page, context, server, destination }) => {
  await app.open("/app/settings");
  await expect(app.section("Quota")).toContainText("0 of 100,000 new links today");
  const bookmarklet = `javascript:void(open('${server.url}/app/links?url='+encodeURIComponent(location.href)+'&title='+encodeURIComponent(document.title),'_blank','noopener'))`;

  const article = `${destination}/article?a=1&b=%20`;
  await page.goto(article);
  const [tab] = await Promise.all([context.waitForEvent("page"), page.evaluate((href) => location.assign(href), bookmarklet)]);
  const opened = new Dashboard(tab);
  await opened.hydrated();
  await expect(field(opened.builder, "Destination URL")).toHaveValue(article);
  await button(opened.builder, "Shorten").click();
  await expect(opened.rows).toContainText([DESTINATION_TITLE]);
  await opened.goTo("Settings");
  await expect(opened.section("Quota")).toContainText("1 of 100,000 new links today");
});

test("a name typed while a key is being made stays", async ({ app, page }) => {
  await app.open("/app/settings");
  const name = field(page, "Key name");
  await page.route("**/api/fn/create_key", (route) => name.fill("Second").then(() => route.continue()), { times: 1 });
  await name.fill("First");
  await button(page, "Create key").click();
  await expect(button(page, "Revoke First")).toBeVisible();
  await expect(name).toHaveValue("Second");
  await button(page, "Create key").click();
  await expect(name).toHaveValue("");
});

test("a new key's secret goes when that key is revoked", async ({ app, page }) => {
  await app.open("/app/settings");
  await field(page, "Key name").fill("New");
  await button(page, "Create key").click();
  for (const [name, secrets] of [["Command line", 1], ["New", 0]] as const) {
    await button(page, `Revoke ${name}`).click();
    await button(app.dialog, "Revoke key").click();
    await expect(button(page, `Revoke ${name}`)).toHaveCount(0);
    await expect(button(page, "Copy the key")).toHaveCount(secrets);
  }
});
