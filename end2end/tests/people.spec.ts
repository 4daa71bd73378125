import { EMAIL, PASSWORD, startSession } from "../support/account.ts";
import { ADMIN } from "../support/admin.ts";
import { button, field, heading, link } from "../support/dashboard.ts";
import { download } from "../support/download.ts";
import { expect, test } from "../support/fixtures.ts";

for (const javaScriptEnabled of [true, false]) {
  test.describe(javaScriptEnabled ? "with script" : "without script", () => {
    // With script off, Playwright cannot wait out an animation.
    test.use({ javaScriptEnabled, contextOptions: { reducedMotion: "reduce" } });

    test("an invitation makes one account, and a revoked one none", async ({ admin, guest, page, watch }) => {
      watch.provokes(422);
      await admin.open("/app/admin/invitations");
      await button(admin.page, "Invite").click();
      await admin.send("Invite", { "Email (optional)": EMAIL, Tier: "Pro" });
      const invitation = await admin.madeLink();
      expect(admin.page.url()).not.toContain(new URL(invitation).searchParams.get("token"));

      await guest.open(invitation);
      await expect(field(page, "Email")).toHaveValue(EMAIL);
      await field(page, "Password").fill("short");
      await button(page, "Create account").click();
      await expect(field(page, "Password")).toHaveAttribute("aria-invalid", "true");
      await field(page, "Password").fill(PASSWORD);
      await button(page, "Create account").click();
      await expect(heading(page, "Links")).toBeVisible();
      await guest.open("/app/settings");
      await expect(guest.section("Quota")).toContainText("pro tier");
      await guest.open(invitation);
      await expect(page.getByRole("alert")).toContainText("has been used");

      await admin.reload();
      await button(admin.page, "Invite").click();
      await admin.send("Invite");
      const second = await admin.madeLink();
      await admin.choose("Anyone with the link", "Revoke");
      await admin.send("Revoke");
      await expect(admin.entries).toHaveCount(0);
      await expect(admin.page.getByText(second)).toBeHidden();
      await guest.open(second);
      await expect(page.getByRole("alert")).toContainText("revoked");
    });

    test("a reset link sets a password once", async ({ admin, api, guest, page, request, server }) => {
      await api.shorten("mine");
      await admin.open("/app/admin/users");
      await admin.choose(EMAIL, "Make a reset link");
      const reset = await admin.madeLink();
      await guest.open(reset);
      await field(page, "New password").fill("a newer password");
      await button(page, "Change password").click();
      await guest.expectCodes(["mine"]);
      await startSession(request, server.url, EMAIL, "a newer password");
      await guest.open(reset);
      await expect(page.getByRole("alert")).toContainText("has been used");
    });

    test("a suspended user is sent to sign-in and told why, and their links stop until they are reinstated", async ({ admin, api, app, page, watch }) => {
      watch.provokes(403);
      await api.shorten("mine");
      await admin.open("/app/admin/users");
      await admin.choose(EMAIL, "Suspend");
      await admin.send("Suspend");
      await expect(admin.entry(EMAIL)).toContainText("Suspended");
      expect(await api.visit("mine")).toBe(410);

      await app.open();
      await app.signIn();
      await expect(page.getByRole("alert")).toContainText("This account is suspended");
      await admin.choose(EMAIL, "Reinstate");
      await expect(admin.entry(EMAIL)).not.toContainText("Suspended");
      expect(await api.visit("mine")).toBe(302);
      await app.signIn();
      await app.expectCodes(["mine"]);
    });

    test("a removed user's links are handed over with their clicks, and go on working", async ({ admin, api, watch }) => {
      watch.provokes(422);
      await api.shorten("poster");
      await api.visit("poster");
      await expect.poll(async () => (await api.link("poster")).click_count).toBe(1);
      await admin.open("/app/admin/users");
      await admin.choose(EMAIL, "Hand over and remove");
      await admin.send("Hand over and remove", { "New owner's email": "nobody@example.com" });
      if (!javaScriptEnabled) {
        await expect(admin.page.getByRole("alert")).toContainText("nobody@example.com");
        await admin.choose(EMAIL, "Hand over and remove");
      }
      await expect(field(admin.dialog, "New owner's email")).toHaveValue("nobody@example.com");
      await expect(field(admin.dialog, "New owner's email")).toHaveAttribute("aria-invalid", "true");
      await admin.send("Hand over and remove", { "New owner's email": ADMIN });
      await expect(admin.entries).toHaveText([/Holds the links of 1 removed user/]);

      await admin.goTo("Links");
      await expect(link(admin.row("poster"), "1 click")).toBeVisible();
      expect([await api.visit("poster"), (await api.send("GET", "me")).status]).toEqual([302, 401]);
    });

    test("saving a domain from an old page neither opens it to everyone again nor brings it back", async ({ admin, deployment, watch }) => {
      watch.provokes(409);
      const root = { "Its root leads to (optional)": "https://example.com/home" };
      await deployment.run(["domain", "add", "b.example"]);
      await admin.open("/app/admin/domains");
      for (const [change, stays] of [[["add", "--admins-only"], "For admins only"], [["remove"], "Removed"]] as const) {
        await admin.choose("b.example", "Edit");
        await deployment.run(["domain", ...change, "b.example"]);
        await admin.send("Save", root);
        await expect(admin.page.getByRole("alert")).toContainText("has been changed since");
        await admin.reload();
        await expect(admin.entry("b.example")).toContainText(stays);
      }
      await admin.choose("b.example", "Restore");
      await admin.send("Restore", root);
      await expect(admin.entry("b.example")).toContainText("example.com/home");
      await expect(admin.entry("b.example")).toContainText("For admins only");
    });

    test("a user downloads their data, and deletes their account", async ({ api, app, page, watch }) => {
      watch.provokes(401);
      await api.shorten("mine", { note: "Only for me" });
      await app.open("/app/settings");
      const data: unknown = JSON.parse((await download(link(page, "Download my data"))).content);
      expect(data).toMatchObject({ profile: { email: EMAIL }, links: [{ link: { short_code: "mine", note: "Only for me" } }] });

      await button(page, "Delete my account").click();
      await field(app.dialog, "Your password").fill("not the password");
      await button(app.dialog, "Delete my account").click();
      await expect(page.getByText("That is not your password.").locator("visible=true")).toBeVisible();
      expect(await api.visit("mine")).toBe(302);
      if (!javaScriptEnabled) await button(page, "Delete my account").click();
      await field(app.dialog, "Your password").fill(PASSWORD);
      await field(app.dialog, "Your password").press("Enter");

      await expect(page.getByText("Your account is deleted")).toBeVisible();
      expect(await api.visit("mine")).toBe(410);
      await app.hydrated();
      await app.signIn();
      await expect(page.getByRole("alert")).toHaveText("The email address or password is wrong.");
    });
  });
}

test("an admin changes a user's tier and role, and deletes them with their links", async ({ admin, api, watch }) => {
  watch.provokes(422);
  await api.shorten("mine");
  await admin.open("/app/admin/users");
  await admin.searchFor("ADA");
  await expect(admin.entries).toHaveCount(1);
  await admin.choose(EMAIL, "Edit");
  await admin.send("Save", { Tier: "Free", Role: "Admin" });
  await admin.expectToast(`Saved ${EMAIL}`);
  expect(await (await api.send("GET", "me")).json()).toMatchObject({ tier: "free", is_admin: true });
  await expect(admin.entry(EMAIL)).toContainText("On the free tier");

  await admin.choose(EMAIL, "Delete with links");
  await admin.send("Delete with links", { "Type their email to confirm": ADMIN });
  await expect(admin.dialog).toContainText("That is not their address.");
  expect(await api.visit("mine")).toBe(302);
  await admin.send("Delete with links", { "Type their email to confirm": EMAIL });
  await expect(admin.entries).toHaveCount(0);
  expect(await api.visit("mine")).toBe(410);
  // Leaving changes the search and the page at once.
  await admin.goTo("Tags");
});

test("an admin adds a domain for one user, and removes it", async ({ admin, api, watch }) => {
  watch.provokes(422);
  const shorten = async () => (await api.send("POST", "shorten", { long_url: "https://example.com/", domain: "b.example" })).status;
  await admin.open("/app/admin/domains");
  await button(admin.page, "Add domain").click();
  await admin.send("Add domain", { Host: "B.example", Users: ADMIN });
  await expect(field(admin.dialog, "Users")).toBeFocused();
  await admin.send("Add domain", { "Who may use it": "Admins and the users below" });
  await expect(admin.entry("b.example")).toContainText("For admins and 1 user");
  expect(await shorten()).toBe(403);

  await admin.choose("b.example", "Edit");
  await admin.send("Save", { Users: `${ADMIN}\n${EMAIL}` });
  await expect(admin.entry("b.example")).toContainText("For admins and 2 users");
  expect(await shorten()).toBe(201);
  await admin.choose("b.example", "Remove");
  await admin.send("Remove");
  await expect(admin.entry("b.example")).toContainText("Removed");
  expect(await shorten()).toBe(422);
});

test("an admin sends the default domain's root elsewhere, and the dashboard stays", async ({ admin, api, server }) => {
  const host = new URL(server.url).hostname;
  await admin.open("/app/admin/domains");
  await expect(admin.entry(host)).toContainText("Default");
  await admin.choose(host, "Check DNS");
  await admin.send("Check DNS");
  await admin.expectToast(`${host} reaches this server`);
  await admin.choose(host, "Edit");
  await admin.send("Save", { "Its root leads to (optional)": "https://example.com/home" });
  await expect(admin.entry(host)).toContainText("Its root leads to https://example.com/home");
  await expect.poll(() => api.visit("")).toBe(302);
  await admin.reload();
  await expect(admin.entry(host)).toContainText("DNS reaches this server");
});

test("a reset link stays on the page until its own user is removed", async ({ admin, deployment }) => {
  const other = "lin@example.com";
  for (const email of [EMAIL, other]) await deployment.run(["user", "add", email]);
  await admin.open("/app/admin/users");
  await admin.choose(EMAIL, "Make a reset link");
  const reset = await admin.madeLink();
  await admin.choose(EMAIL, "Suspend");
  await admin.send("Suspend");
  await expect(admin.entry(EMAIL)).toContainText("Suspended");
  for (const [email, visible] of [[other, true], [EMAIL, false]] as const) {
    await admin.choose(email, "Delete with links");
    await admin.send("Delete with links", { "Type their email to confirm": email });
    await expect(admin.entry(email)).toHaveCount(0);
    await expect(admin.page.getByText(reset)).toBeVisible({ visible });
  }
});

test("saving a tier from an old page does not give back a role that was taken since", async ({ admin, deployment }) => {
  await deployment.run(["user", "add", EMAIL, "--admin"]);
  await admin.open("/app/admin/users");
  await deployment.run(["user", "set", EMAIL, "--admin", "false"]);
  await admin.choose(EMAIL, "Edit");
  await admin.send("Save", { Tier: "Pro" });
  await admin.expectToast(`Saved ${EMAIL}`);
  expect(await deployment.run(["user", "list"])).toContain(`${EMAIL}\tpro\tuser`);
});
