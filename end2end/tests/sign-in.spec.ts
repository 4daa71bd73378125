import { EMAIL, PASSWORD } from "../support/account.ts";
import { button, field, heading, link, expand } from "../support/dashboard.ts";
import { expect, test } from "../support/fixtures.ts";

test("signing in returns to the page that was asked for, and signing out ends the session", async ({ guest, api, page, context, watch }) => {
  watch.provokes(401);
  await api.shorten("wanted", { title: "a&b" });
  await api.shorten("other");
  await guest.open("/app/links?q=a%26b");
  await expect(heading(page, "Sign in")).toBeVisible();
  await guest.signIn("not the password");
  await expect(page.getByRole("alert")).toHaveText("The email address or password is wrong.");
  await expect(field(page, "Email")).toHaveValue(EMAIL);

  await guest.signIn();
  await expect(page).toHaveURL("/app/links?q=a%26b");
  await guest.expectCodes(["wanted"]);
  await guest.hydrated();

  const cookies = await context.cookies();
  await field(page, "Account").click();
  await button(page, "Sign out").click();
  await expect(page).toHaveURL("/app/login");
  await guest.hydrated();
  await context.addCookies(cookies);
  await guest.open("/app/settings");
  await expect(heading(page, "Sign in")).toBeVisible();
});

test("the landing page leads to sign-in, and next cannot lead off the dashboard", async ({ guest, api, page, destination }) => {
  await api.shorten("away", { long_url: destination });
  await guest.open("/");
  await link(page, "Sign in").click();
  await expect(page).toHaveTitle("Sign in · YouRL");

  await guest.open(`/app/login?next=${encodeURIComponent("/app/links/../../away")}`);
  await guest.signIn();
  await expect(page).toHaveURL("/app/links");
  await guest.hydrated();
});

test("a session that ends mid-form is renewed over the page, which keeps what was typed", async ({ app, api, page, deployment, watch }) => {
  watch.provokes(401);
  await api.shorten("draft");
  await app.open();
  await expand(app.builder, "Options");
  await field(app.builder, "Destination URL").fill("https://example.com/kept");
  await field(app.builder, "Alias").fill("kept");
  await field(app.builder, "Note").fill("Half a thought");

  await deployment.run(["user", "set", EMAIL, "--password-stdin"], `new ${PASSWORD}`);
  const dialog = page.getByRole("dialog", { name: "Your session has ended" });
  await field(dialog, "Password").fill(`new ${PASSWORD}`);
  await button(dialog, "Sign in").click();
  await expect(dialog).toBeHidden();

  await button(app.builder, "Shorten").click();
  await app.expectCodes(["kept", "draft"]);
  await app.act("kept", "Edit");
  await expect(field(app.section("Settings"), "Destination URL")).toHaveValue("https://example.com/kept");
  await expect(field(app.section("Settings"), "Note")).toHaveValue("Half a thought");
});
