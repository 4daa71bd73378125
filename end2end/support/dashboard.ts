import { expect, type Locator, type Page } from "@playwright/test";
import { EMAIL, PASSWORD, type Role } from "./account.ts";

export const field = (scope: Page | Locator, label: string) => scope.getByLabel(label, { exact: true });
export const button = (scope: Page | Locator, name: string) => scope.getByRole("button", { name, exact: true });
export const link = (scope: Page | Locator, name: string) => scope.getByRole("link", { name, exact: true });
export const heading = (scope: Page | Locator, name: string) => scope.getByRole("heading", { name, exact: true });

/** Opens a collapsed group or a menu by its text. A `<summary>` has no role to find it by. */
export const expand = (scope: Page | Locator, text: string) => scope.locator("summary", { hasText: text }).click();

export const TRASH = "/app/links?state=trashed";

export const settingsPath = (code: string) => `/app/links/${code}?tab=settings`;

type RowAction = "Edit" | "Duplicate" | "QR code" | "Check now" | "Pause" | "Resume" | "Archive" | "Unarchive" | "Delete" | "Restore" | "Delete for good";

/** The parts of the dashboard, and the steps, that many journeys share. */
export class Dashboard {
  readonly builder: Locator;
  readonly rows: Locator;
  /** The names on the Tags page. */
  readonly tags: Locator;
  readonly search: Locator;
  readonly dialog: Locator;
  /** The actions on the selected links. */
  readonly bar: Locator;

  constructor(
    readonly page: Page,
    private readonly hasScript = true,
  ) {
    this.builder = page.getByRole("form", { name: "Create a link" });
    this.rows = page.getByRole("list", { name: "Links", exact: true }).getByRole("listitem");
    this.tags = page.getByRole("list", { name: "Tags", exact: true }).locator("a.chip");
    this.search = page.getByRole("searchbox", { name: "Search links" });
    this.dialog = page.getByRole("dialog");
    this.bar = page.getByRole("toolbar", { name: "Selected links" });
  }

  async open(path = "/app/links"): Promise<void> {
    await this.page.goto(path);
    await this.hydrated();
  }

  /** Opens a link's page on the tab with its editor, QR code, codes and history. */
  openSettings(code: string): Promise<void> {
    return this.open(settingsPath(code));
  }

  /** Goes to a tab of a link's page. */
  async showTab(name: "Statistics" | "Settings"): Promise<void> {
    const tab = link(this.page.getByRole("navigation", { name: "Link", exact: true }), name);
    await tab.click();
    await expect(tab).toHaveAttribute("aria-current", "page");
  }

  /** Leaves the report's next poll unanswered, so that none is on its way when its link goes. Only the Statistics tab polls. */
  async stopPolling(): Promise<void> {
    if (!this.hasScript) return;
    await new Promise((held) => void this.page.route("**/api/fn/view_stats", held, { times: 1 }));
  }

  async reload(): Promise<void> {
    await this.page.reload();
    await this.hydrated();
  }

  /** Waits until the WASM, with the page's own chunk, has taken the page over. */
  async hydrated(): Promise<void> {
    if (this.hasScript) await this.page.locator("body[data-hydrated]:not(:has([data-loading-page]))").waitFor({ timeout: 60_000 });
  }

  async goTo(tab: "Links" | "Analytics" | "Campaigns" | "Tags" | "Members" | "Activity" | "Settings" | "Admin"): Promise<void> {
    await link(this.page.getByRole("navigation", { name: "Main" }), tab).click();
    await expect(this.page.getByRole("heading", { level: 1 })).toHaveText(tab);
  }

  async signIn(password = PASSWORD, email = EMAIL): Promise<void> {
    await field(this.page, "Email").fill(email);
    await field(this.page, "Password").fill(password);
    await button(this.page, "Sign in").click();
  }

  async shorten(url: string): Promise<void> {
    await field(this.builder, "Destination URL").fill(url);
    await button(this.builder, "Shorten").click();
  }

  row(code: string): Locator {
    return this.rows.filter({ has: field(this.page, `Select ${code}`) });
  }

  async act(code: string, action: RowAction): Promise<void> {
    await field(this.page, `Actions for ${code}`).click();
    await this.row(code).locator("details").getByText(action, { exact: true }).click();
  }

  /** Chooses from the menu of the selection's actions. */
  async actOnSelection(action: "Set the expiry" | "Archive" | "Unarchive" | "Check now" | "Find and replace"): Promise<void> {
    await field(this.bar, "More actions").click();
    await this.bar.getByText(action, { exact: true }).click();
  }

  /** Follows a row's short link, which opens in a new tab, and returns the address it led to. */
  async follow(row: Locator): Promise<string> {
    const [tab] = await Promise.all([this.page.context().waitForEvent("page"), row.getByRole("link").first().click()]);
    await expect(heading(tab, "Arrived")).toBeVisible();
    const url = tab.url();
    await tab.close();
    return url;
  }

  async expectCodes(codes: string[]): Promise<void> {
    const shortLinks = this.rows.locator("a[target=_blank] > :last-child");
    await expect(shortLinks).toHaveText(codes);
  }

  section(name: string): Locator {
    return this.page.getByRole("region", { name, exact: true });
  }

  /** The rows of one of a report's lists. */
  ranking(name: string): Locator {
    return this.section(name).getByRole("listitem");
  }

  total(name: "Clicks" | "Visitors" | "Bots"): Locator {
    return this.page.getByRole("group", { name, exact: true }).getByRole("paragraph").nth(1);
  }

  async expectToast(text: string): Promise<void> {
    await expect(this.page.getByRole("status", { name: "Notifications" })).toContainText(text);
  }

  /** Presses Undo in the toast that says `text`. */
  async undo(text: string): Promise<void> {
    await button(this.page.locator(".toast", { hasText: text }), "Undo").click();
  }

  async paste(text: string): Promise<void> {
    await this.page.evaluate((text) => navigator.clipboard.writeText(text), text);
    await this.page.keyboard.press("ControlOrMeta+v");
  }

  clipboard(): Promise<string> {
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  /** The rows of a board: the members, the activity, the workspaces, or a tab of the admin area. */
  get entries(): Locator {
    return this.page.getByRole("main").getByRole("listitem");
  }

  /** What a form has left on the page to be read or copied. */
  get outcome(): Locator {
    return this.page.locator("#outcome");
  }

  entry(title: string): Locator {
    return this.entries.filter({ has: this.page.getByText(title, { exact: true }) });
  }

  /** Presses one of a row's buttons, which may be in its menu. */
  async choose(title: string, action: string): Promise<void> {
    const menu = field(this.page, `Actions for ${title}`);
    await expect(this.entry(title).first()).toBeVisible();
    if (await menu.count()) await menu.click();
    await button(this.page, `${action}: ${title}`).first().click();
  }

  /** Fills in the open dialog, by its fields' labels, and sends it. */
  async send(action: string, values: Record<string, string> = {}): Promise<void> {
    for (const [label, value] of Object.entries(values)) {
      const input = field(this.dialog, label);
      if (await input.evaluate((element) => element.tagName === "SELECT")) await input.selectOption(value);
      else await input.fill(value);
    }
    await button(this.dialog, action).click();
  }

  /** The one-time link that was just made. */
  madeLink(): Promise<string> {
    return this.outcome.locator("code").innerText();
  }

  /** Invites people from the Members page. */
  async invite(addresses: string, role: Role = "editor"): Promise<void> {
    await button(this.page, "Invite").click();
    await this.send("Invite", { "Email addresses": addresses, Role: role });
  }

  get switcher(): Locator {
    return this.page.getByLabel(/^Workspace: /);
  }

  async switchTo(workspace: string): Promise<void> {
    await this.switcher.click();
    await link(this.page.getByRole("banner"), workspace).click();
    await expect(this.switcher).toHaveAccessibleName(`Workspace: ${workspace}`);
    await this.hydrated();
  }
}
