import { expect } from "@playwright/test";
import { Dashboard, button, link } from "./dashboard.ts";

export const ADMIN = "grace@example.com";

type Tab = "Reports" | "Links" | "Users" | "Workspaces" | "Invitations" | "Domains" | "Blocklist" | "Server" | "Log";

/** The admin area. */
export class Admin extends Dashboard {
  async show(tab: Tab): Promise<void> {
    await link(this.page.getByRole("navigation", { name: "Admin" }), tab).click();
    await expect(this.page.getByRole("list", { name: tab, exact: true })).toBeAttached();
  }

  async searchFor(text: string): Promise<void> {
    await this.page.getByRole("searchbox").fill(text);
    await button(this.page, "Search").click();
  }
}
