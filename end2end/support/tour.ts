import { expect, type Locator } from "@playwright/test";
import type { Api } from "./api.ts";
import { CampaignBuilder } from "./campaign-builder.ts";
import { TRASH, button, field, heading, link, expand, type Dashboard } from "./dashboard.ts";
import { LONG_CODE, LONG_HOST, LONG_TAG } from "./samples.ts";

/** Called with each page and dialog in view. */
export type OnPage = (name: string) => Promise<void>;

type OnDialog = (name: string, opening: Promise<void>) => Promise<void>;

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
  const dialog: OnDialog = async (name, opening) => {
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
  await dialog("tag-links", button(app.bar, "Tag").click());
  await menu("selection-menu", field(app.bar, "More actions"));
  await dialog("expire-links", app.actOnSelection("Set the expiry"));
  await field(app.builder, "Destination URL").fill((await api.link(LONG_CODE)).long_url);
  await expect(app.builder.getByText("You already have a link")).toBeVisible();
  await expand(app.builder, "Options");
  await expand(app.builder, "UTM parameters");
  await expect(button(app.builder, "Newsletter")).toBeVisible();
  await field(app.builder, "Expires").selectOption("custom");
  await menu("builder-and-selection", field(page, `Actions for ${LONG_CODE}`));

  await app.act(LONG_CODE, "Edit");
  await expand(app.section("Settings"), "Preview card");
  await field(page, "Card title").fill(LONG_TAG.repeat(2));
  await field(page, "Card description").fill(LONG_TAG.repeat(4));
  await expand(app.section("QR code"), "Style");
  await onPage("link-settings");
  for (const label of ["Card title", "Card description"]) await field(page, label).clear();
  await app.showTab("Statistics");
  await expect(app.section("Referrers")).toBeVisible();
  await onPage("link");
  await dialog("share-report", button(page, "Share").click());

  await tourTrash(app, onPage, dialog);
  await tourReplace(app, onPage);

  await app.goTo("Analytics");
  await expand(page, "Show as a table");
  await menu("analytics-range", page.locator("summary", { hasText: "Choose a range" }));
  await link(page, "View all: Referrers").click();
  await expect(field(page, "Search this ranking")).toBeVisible();
  await onPage("view-all");
  await app.section("Referrers").getByRole("link", { name: "subdomain" }).click();
  await expect(app.total("Clicks")).toHaveText("1");
  await menu("analytics-filtered", page.locator("summary", { hasText: "Export" }));

  await tourSharing(app, api, onPage, dialog);
  await tourCampaigns(app, onPage, dialog);

  await app.goTo("Tags");
  await expect(link(page, LONG_TAG)).toBeVisible();
  await menu("tags", field(page, `Colour of ${LONG_TAG}`));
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
  await expect(app.rows.first()).toContainText("poster");
  await onPage("links-of-a-campaign");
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

/** Begins on the long link's page, and leaves that link restored. */
async function tourTrash(app: Dashboard, onPage: OnPage, dialog: OnDialog): Promise<void> {
  const { page } = app;
  await button(page, "Delete").click();
  await expect(heading(page, "Links")).toBeVisible();
  await expect(button(page, "Undo")).toBeVisible();
  await onPage("undo-delete");
  await app.open(TRASH);
  await field(page, `Select ${LONG_CODE}`).check();
  await onPage("trash");
  await dialog("delete-links", button(app.bar, "Delete for good").click());

  await app.open(`/app/links/${LONG_CODE}`);
  await onPage("link-in-trash");
  await dialog("delete-link", button(page, "Delete for good").click());
  await button(page, "Restore").click();
  await expect(button(page, "Pause")).toBeVisible();
}

/** Undoes its change. */
async function tourReplace(app: Dashboard, onPage: OnPage): Promise<void> {
  const { page } = app;
  await app.open("/app/replace");
  await onPage("replace");
  await field(page, "Find").fill("example.com");
  await field(page, "Replace with").fill(LONG_HOST);
  await button(page, "Preview").click();
  await expect(page.getByRole("list", { name: "Changes" })).toBeVisible();
  await onPage("replace-preview");
  await page.getByRole("button", { name: /^Change \d+ links$/ }).click();
  await expect(button(page, "Undo")).toBeVisible();
  await onPage("replace-report");
  await button(page, "Undo").click();
  await expect(app.section("Result")).toContainText("Undid the change");
}

async function tourSharing(app: Dashboard, api: Api, onPage: OnPage, dialog: OnDialog): Promise<void> {
  const { page } = app;
  await api.send("POST", "shares", { tag: LONG_TAG });
  await app.open("/app/stats");
  await button(page, "Share").click();
  await app.send("Share", { "Password (optional)": LONG_TAG, Expires: "In 1 week" });
  const address = await app.madeLink();
  await onPage("report-shared");

  await app.open(address);
  await onPage("shared-report-password");
  await field(page, "Password").fill(LONG_TAG);
  await button(page, "Open the report").click();
  await expect(app.section("Top links")).toBeVisible();
  await onPage("shared-report");

  await app.open("/app/stats/sharing");
  await onPage("sharing");
  await dialog("revoke-report", app.choose("On all links", "Revoke"));

  await app.open("/app/settings/webhooks");
  await onPage("webhooks");
  await dialog("add-webhook", button(page, "Add a webhook").click());
}

async function tourCampaigns(app: Dashboard, onPage: OnPage, dialog: OnDialog): Promise<void> {
  const { page } = app;
  const campaign = new CampaignBuilder(app);
  await app.goTo("Campaigns");
  await expect(page.getByText("The links appear here")).toBeVisible();
  await onPage("campaigns");
  await dialog("new-preset", button(page, "New preset").click());
  // The screenshots tour one server at each width.
  const name = `${LONG_TAG}-${page.viewportSize()?.width}`;
  await campaign.fill(name, [`https://example.com/${"segment".repeat(40)}/shoes`, "https://example.com/shoes"], ["Poster"]);
  await expect(campaign.summary).toHaveText("2 links: 1 ready, 1 refused");
  await onPage("campaign-table");
  await button(page, "Create 1 link").click();
  await expand(campaign.result, "Style");
  await onPage("campaign-result");

  await link(page, "Edit presets").click();
  await expect(heading(page, "UTM presets")).toBeVisible();
  await expect(app.entry("Poster")).toBeVisible();
  await onPage("presets");
  for (const action of ["Edit", "Delete"]) await dialog(`${action.toLowerCase()}-preset`, app.choose("Poster", action));
}
