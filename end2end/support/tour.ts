import { expect, type Locator } from "@playwright/test";
import type { Api } from "./api.ts";
import { button, field, heading, link, expand, type Dashboard } from "./dashboard.ts";
import { LONG_CODE, LONG_TAG } from "./samples.ts";

/** Called with each page and dialog in view. */
export type OnPage = (name: string) => Promise<void>;

/** The pages that need no session. The server must have no user yet, for `setup` to work. */
export async function tourPublicPages(app: Dashboard, setup: string, onPage: OnPage): Promise<void> {
  const pages = {
    setup,
    landing: "/",
    "sign-in": "/app/login?notice=verified",
    "sign-up": "/app/signup",
    reset: "/app/reset",
    verify: "/app/auth/action?mode=verifyEmail&oobCode=code",
    "new-password": "/app/auth/action?mode=resetPassword&oobCode=code",
    report: "/app/report?link=s.example/menu",
    "report-sent": "/app/report?sent=1",
    "spent-link": "/app/new-password?token=spent",
    "not-found": "/app/nowhere",
  };
  for (const [name, path] of Object.entries(pages)) {
    await app.open(path);
    await onPage(name);
  }
}

/** The dashboard and the visitors' pages, for an account that has the awkward links. It drops the session. */
export async function tourDashboard(app: Dashboard, api: Api, onPage: OnPage): Promise<void> {
  const { page } = app;
  const dialog = async (name: string, opening: Promise<void>) => {
    await opening;
    await expect(app.dialog).toBeVisible();
    await onPage(name);
    await button(app.dialog, "Close").click();
  };
  const menu = async (name: string, summary: Locator) => {
    await summary.click();
    await onPage(name);
    await page.keyboard.press("Escape");
  };
  await expect.poll(async () => (await api.link(LONG_CODE)).click_count).toBe(1);

  await app.open();
  await onPage("links");
  await dialog("shortcuts", page.keyboard.press("?"));
  await menu("account-menu", field(page, "Account"));
  await dialog("qr-code", app.act(LONG_CODE, "QR code"));
  await field(page, `Select ${LONG_CODE}`).check();
  const bar = page.getByRole("toolbar");
  await dialog("tag-links", button(bar, "Tag").click());
  await dialog("delete-links", button(bar, "Delete").click());
  await field(app.builder, "Destination URL").fill((await api.link(LONG_CODE)).long_url);
  await expect(app.builder.getByText("You already have a link")).toBeVisible();
  await expand(app.builder, "Options");
  await expand(app.builder, "UTM parameters");
  await field(app.builder, "Expires").selectOption("custom");
  await menu("builder-and-selection", field(page, `Actions for ${LONG_CODE}`));

  await app.act(LONG_CODE, "Edit");
  await expect(app.section("Referrers")).toBeVisible();
  await onPage("link");
  await dialog("delete-link", button(page, "Delete").click());

  await app.goTo("Analytics");
  await expand(page, "Show as a table");
  await menu("analytics-range", page.locator("summary", { hasText: "Choose a range" }));
  await app.section("Referrers").getByRole("link", { name: "subdomain" }).click();
  await expect(app.total("Clicks")).toHaveText("1");
  await menu("analytics-filtered", page.locator("summary", { hasText: "Export" }));

  await app.goTo("Tags");
  await expect(link(page, LONG_TAG)).toBeVisible();
  await onPage("tags");
  await dialog("rename-tag", button(page, `Rename ${LONG_TAG}`).click());
  await dialog("delete-tag", button(page, `Delete ${LONG_TAG}`).click());

  await link(page.getByRole("navigation", { name: "Main" }), "Import").click();
  await expect(heading(page, "Import and export")).toBeVisible();
  await onPage("import");

  await app.goTo("Settings");
  await field(page, "Key name").fill(LONG_TAG);
  await button(page, "Create key").click();
  await expect(button(page, `Revoke ${LONG_TAG}`).first()).toBeVisible();
  await onPage("settings");
  await dialog("revoke-key", button(page, `Revoke ${LONG_TAG}`).first().click());
  await dialog("delete-account", button(page, "Delete my account").click());

  await app.goTo("Links");
  await app.search.fill("nothing like it");
  await expect(page.getByText("No links match")).toBeVisible();
  await onPage("no-match");
  await page.context().clearCookies();
  await expect(field(app.dialog, "Password")).toBeVisible();
  await onPage("session-ended");

  for (const [name, path] of [["visitor-404", "/unknown"], ["visitor-410", "/arabic"]] as const) {
    await page.goto(path);
    await onPage(name);
  }
}
