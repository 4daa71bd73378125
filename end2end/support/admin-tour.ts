import { expect } from "@playwright/test";
import { EMAIL } from "./account.ts";
import type { Admin } from "./admin.ts";
import { button, field, heading, link } from "./dashboard.ts";
import type { Deployment } from "./deployment.ts";
import { LONG_CODE, LONG_HOST, LONG_NAME, LONG_SLUG, LONG_TAG } from "./samples.ts";
import type { OnPage } from "./tour.ts";

export const ADMIN_TOUR_OPTIONS = "--allow-anonymous";

/** The admin area, and the public pages that it leads to, with the awkward links. It drops the session. */
export async function tourAdmin(admin: Admin, deployment: Deployment, onPage: OnPage): Promise<void> {
  const { page } = admin;
  const dialog = async (name: string, opening: Promise<void>) => {
    await opening;
    await expect(admin.dialog).toBeVisible();
    await onPage(name);
    await button(admin.dialog, "Cancel").click();
  };
  await deployment.run(["user", "add", `lin@${LONG_HOST}`, "--name", LONG_TAG]);
  await deployment.run(["domain", "add", LONG_HOST, "--user", EMAIL, "--root-url", `https://example.com/${"root".repeat(40)}`]);

  await admin.open(`/app/report?link=${LONG_CODE}`);
  await field(page, "Details").fill("It asks for the password of my bank. " + LONG_TAG.repeat(3));
  await button(page, "Send report").click();
  await expect(heading(page, "Thank you")).toBeVisible();
  await admin.open("/app/admin");
  await onPage("admin-reports");
  await dialog("admin-block", admin.choose(`/${LONG_CODE}`, "Block"));

  await admin.show("Links");
  await admin.choose("/arabic", "Block");
  await admin.send("Block", { Reason: "Spam" });
  await expect(admin.entry("/arabic")).toContainText("Blocked");
  await onPage("admin-links");

  await admin.show("Users");
  await admin.choose(EMAIL, "Make a reset link");
  const reset = await admin.madeLink();
  await field(page, `Actions for ${EMAIL}`).click();
  await onPage("admin-users");
  await page.keyboard.press("Escape");
  await dialog("admin-edit-user", admin.choose(EMAIL, "Edit"));
  await dialog("admin-hand-over", admin.choose(`lin@${LONG_HOST}`, "Hand over and remove"));

  await deployment.run(["workspace", "add", LONG_SLUG, "--owner", `lin@${LONG_HOST}`, "--name", LONG_NAME]);
  await admin.show("Workspaces");
  await onPage("admin-workspaces");
  for (const [name, action] of Object.entries({ edit: "Edit", "set-member": "Set a member", delete: "Delete with links" })) {
    await dialog(`admin-workspace-${name}`, admin.choose(LONG_NAME, action));
  }

  await admin.show("Invitations");
  await onPage("admin-empty");
  await button(page, "Invite").click();
  await onPage("admin-invite");
  await admin.send("Invite");
  const invitation = await admin.madeLink();
  await expect(admin.entries).toHaveCount(1);
  await onPage("admin-invitations");

  await admin.show("Domains");
  await onPage("admin-domains");
  await dialog("admin-edit-domain", admin.choose(LONG_HOST, "Edit"));
  await link(page, "App links").click();
  await expect(admin.entry(LONG_HOST)).toContainText("Its links open in a browser");
  await onPage("admin-app-links");
  await dialog("admin-edit-app-links", admin.choose(LONG_HOST, "Edit"));

  await admin.show("Blocklist");
  await button(page, "Block hosts").click();
  await admin.send("Block hosts", { Hosts: `bad.example\nbad.${LONG_HOST}\n${LONG_TAG}` });
  await expect(admin.entries).toHaveCount(2);
  await onPage("admin-blocklist");
  await dialog("admin-load-hosts", button(page, "Load a file").click());

  await admin.show("Server");
  await onPage("admin-server");

  await admin.show("Log");
  await onPage("admin-log");

  await page.context().clearCookies();
  for (const [name, url] of Object.entries({ invitation, "reset-link": reset })) {
    await admin.open(url);
    await onPage(name);
  }
  await admin.open("/");
  await field(page, "Destination URL").fill("example.com/menu");
  await button(page, "Shorten").click();
  await expect(admin.outcome).toBeVisible();
  await onPage("landing-anonymous");
}
