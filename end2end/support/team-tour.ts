import { expect } from "@playwright/test";
import { EMAIL, PASSWORD, startSession } from "./account.ts";
import { Api } from "./api.ts";
import { button, expand, field, heading, link, type Dashboard } from "./dashboard.ts";
import type { Deployment } from "./deployment.ts";
import { freePort } from "./emulators.ts";
import { LONG_CODE, LONG_HOST, LONG_NAME, LONG_SLUG, LONG_TAG, addAwkwardLinks } from "./samples.ts";
import type { OnPage } from "./tour.ts";
import { beginTwoStep, finishTwoStep } from "./two-step.ts";

const [MEMBER, INVITED] = [`lin@${LONG_HOST}`, `bo@${LONG_HOST}`];
const ROOT = `/app/w/${LONG_SLUG}`;

// Options that make the pages offer single sign-on or mail, for a test that uses neither.
export const unusedProvider = async () => `--oidc-issuer http://127.0.0.1:${await freePort()} --oidc-client-id yourl`;
export const unusedMailServer = async () => `--smtp smtp://127.0.0.1:${await freePort()} --mail-from links@example.com`;

/** A shared workspace with long names, as its owner, a viewer and someone invited see it. It drops the session. */
export async function tourTeam(app: Dashboard, deployment: Deployment, url: string, onPage: OnPage): Promise<void> {
  const { page } = app;
  const visit = async (name: string, path: string) => {
    await app.open(path);
    await onPage(name);
  };
  const dialog = async (name: string, opening: Promise<void>) => {
    await opening;
    await expect(app.dialog).toBeVisible();
    await onPage(name);
    await button(app.dialog, "Cancel").click();
  };
  // An admin has the most tabs, and their invitation offers to make an account.
  await deployment.run(["user", "set", EMAIL, "--admin"]);
  for (const email of [MEMBER, INVITED]) await deployment.run(["user", "add", email, "--name", LONG_NAME, "--password-stdin"], PASSWORD);
  await deployment.run(["workspace", "add", LONG_SLUG, "--owner", EMAIL, "--name", LONG_NAME]);
  await deployment.run(["member", "set", LONG_SLUG, MEMBER, "--role", "owner"]);
  const api = new Api(url, await deployment.run(["key", "create", MEMBER, "--workspace", LONG_SLUG, "--name", LONG_TAG]));
  await addAwkwardLinks(api);
  await api.send("POST", "shorten", { alias: "plan", long_url: "https://example.com/plan", members_only: true });

  await app.open(`${ROOT}/links`);
  await expand(app.builder, "Options");
  await expand(app.builder, "Members only");
  await app.switcher.click();
  await onPage("team-links");
  await link(page, "Manage workspaces").click();
  await expect(app.entries).toHaveCount(2);
  await onPage("workspaces");
  await dialog("new-workspace", button(page, "New workspace").click());
  for (const action of ["Rename", "Leave", "Delete"]) await dialog(`${action.toLowerCase()}-workspace`, app.choose(LONG_NAME, action));

  await app.goTo("Members");
  await dialog("invite-members", button(page, "Invite").click());
  await app.invite(INVITED);
  const invitation = await app.madeLink();
  await expect(app.entries).toHaveCount(3);
  await onPage("members");
  await dialog("change-role", app.choose(MEMBER, "Change role"));
  await dialog("remove-member", app.choose(MEMBER, "Remove"));
  await visit("activity", `${ROOT}/activity`);
  await visit("invitation-for-another", invitation);

  await deployment.run(["member", "set", LONG_SLUG, MEMBER, "--role", "viewer"]);
  await startSession(page.request, url, MEMBER);
  const viewed = { links: "links", link: `links/${LONG_CODE}`, "link-settings": `links/${LONG_CODE}?tab=settings`, trash: "links?state=trashed", replace: "replace", campaigns: "campaigns", import: "import", settings: "settings" };
  for (const [name, path] of Object.entries(viewed)) await visit(`viewer-${name}`, `${ROOT}/${path}`);

  await page.goto("about:blank");
  await startSession(page.request, url, INVITED);
  await visit("invitation-to-join", invitation);
  await page.goto("/plan");
  await expect(heading(page, "For members only")).toBeVisible();
  await onPage("members-only");
  await page.context().clearCookies();
  await visit("members-only-sign-in", "/plan");
}

/** Two-step sign-in from its set-up to its use, and the page that asks for a reset mail. It drops the session. */
export async function tourTwoStep(app: Dashboard, onPage: OnPage): Promise<void> {
  const { page } = app;
  await app.open("/app/settings");
  const secret = await beginTwoStep(app);
  await onPage("two-step-set-up");
  await finishTwoStep(app, secret);
  await onPage("recovery-codes");
  await button(page, "Turn off").click();
  await expect(app.dialog).toBeVisible();
  await onPage("two-step-off");

  await page.context().clearCookies();
  await app.open("/app/login");
  await app.signIn();
  await expect(field(page, "Code")).toBeVisible();
  await onPage("sign-in-code");
  await link(page, "Forgot your password?").click();
  await expect(button(page, "Send the link")).toBeVisible();
  await onPage("reset-by-mail");
}
