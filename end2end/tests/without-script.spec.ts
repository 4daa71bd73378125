import { EMAIL, PASSWORD } from "../support/account.ts";
import { button, field, heading, link, expand } from "../support/dashboard.ts";
import { expect, test } from "../support/fixtures.ts";

// With script off, Playwright cannot wait out an animation.
test.use({ javaScriptEnabled: false, contextOptions: { reducedMotion: "reduce" } });

test("a newcomer goes from the first run to a counted click, and signs out and in", async ({ guest, page, server, destination }) => {
  await guest.open(await server.setupLink());
  await field(page, "Email").fill(EMAIL);
  await field(page, "Password").fill(PASSWORD);
  await button(page, "Create account").click();
  await guest.shorten(`${destination}/first`);
  expect(await guest.follow(guest.rows)).toBe(`${destination}/first`);
  await expect
    .poll(async () => {
      await guest.reload();
      return link(guest.rows, "1 click").count();
    })
    .toBe(1);

  await field(page, "Account").click();
  await button(page, "Sign out").click();
  await guest.signIn("not the password");
  await expect(page.getByRole("alert")).toHaveText("The email address or password is wrong.");
  await expect(field(page, "Email")).toHaveValue(EMAIL);
  await guest.signIn();
  await expect(guest.rows).toHaveCount(1);
});

test("a link is searched for, edited, paused, deleted, restored and erased", async ({ app, api, page }) => {
  await api.shorten("report", { title: "Yearly figures" });
  await api.shorten("other");
  await app.open();
  await app.search.fill("YEARLY");
  await button(page, "Apply").click();
  await app.expectCodes(["report"]);

  await app.act("report", "Edit");
  await field(page, "Destination URL").fill("https://example.org/new");
  await button(page, "Save changes").click();
  await expect(app.section("History")).toContainText("Changed the destination");
  expect(await api.link("report")).toMatchObject({ long_url: "https://example.org/new", title: "Yearly figures" });

  await button(page, "Pause").click();
  await expect(button(page, "Resume")).toBeVisible();
  expect(await api.visit("report")).toBe(410);

  await button(page, "Delete").click();
  await expect(page.getByText("This link is in the trash")).toBeVisible();
  await button(page, "Restore").click();
  await button(page, "Delete").click();
  await button(page, "Delete for good").click();
  await button(app.dialog, "Cancel").click();
  await expect(app.dialog).toBeHidden();
  await button(page, "Delete for good").click();
  await button(app.dialog, "Delete for good").click();
  await expect(heading(page, "Links")).toBeVisible();
  await expect(page.getByText("The trash is empty")).toBeVisible();
  await link(page, "Show all links").click();
  await app.expectCodes(["other"]);
});

test("a refused form keeps what was typed, and can be sent again", async ({ app, api, page }) => {
  await api.shorten("taken");
  const typed = { Alias: "taken", Title: `100% "sure" & <b>`, Tags: "a, 日本", Note: "</textarea> %41 + more" };
  await app.open();
  await expand(app.builder, "Options");
  for (const [label, text] of Object.entries(typed)) await field(app.builder, label).fill(text);
  await field(app.builder, "Expires").selectOption("In 1 week");
  await app.shorten("https://example.com/a%20b?c=d&e");

  await expect(field(page, "Alias")).toHaveAttribute("aria-invalid", "true");
  await expect(field(page, "Destination URL")).toHaveValue("https://example.com/a%20b?c=d&e");
  await expect(field(page, "Expires")).toHaveValue("7d");
  for (const [label, text] of Object.entries(typed)) await expect(field(app.builder, label)).toHaveValue(text);

  await field(page, "Alias").fill("free");
  await button(page, "Shorten").click();
  await app.expectCodes(["free", "taken"]);
  await expect(field(page, "Destination URL")).toHaveValue("");
});

test("a refused edit stays refused until the other edit has been loaded", async ({ app, api, page }) => {
  await api.shorten("shared");
  await app.openSettings("shared");
  await api.edit("shared", { long_url: "https://example.org/theirs" });
  await field(page, "Title").fill("Mine");
  for (let attempt = 0; attempt < 2; attempt++) {
    await Promise.all([page.waitForEvent("load"), button(page, "Save changes").click()]);
    await expect(page.getByRole("alert")).toContainText("has been changed");
    expect(new URL(page.url()).searchParams.getAll("__err")).toHaveLength(1);
  }
  expect(await api.link("shared")).toMatchObject({ long_url: "https://example.org/theirs", title: null });

  await link(page, "Load their changes").click();
  await expect(field(page, "Destination URL")).toHaveValue("https://example.org/theirs");
  await api.edit("shared", { title: "Theirs" });
  await button(page, "Restore example.com/shared").click();
  await expect(page.getByRole("alert")).toContainText("has been changed");
  await api.edit("shared", { title: "Theirs again" });
  await button(page, "Pause").click();
  await expect(button(page, "Resume")).toBeVisible();
});
