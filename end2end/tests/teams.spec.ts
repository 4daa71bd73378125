import type { Locator } from "@playwright/test";
import { EMAIL, PASSWORD } from "../support/account.ts";
import { ADMIN } from "../support/admin.ts";
import { Api } from "../support/api.ts";
import { Dashboard, button, expand, field, heading, link, settingsPath } from "../support/dashboard.ts";
import { ACME, expect, test } from "../support/fixtures.ts";

const [BO, CY] = ["bo@example.com", "cy@example.com"];
const OWN = `${EMAIL}’s workspace`;
const NOT_A_MEMBER = "You are not a member of this workspace.";

// With script off, Playwright cannot wait out an animation.
test.use({ contextOptions: { reducedMotion: "reduce" } });

const tabs = ({ page }: Dashboard) => page.getByRole("navigation", { name: "Main" }).getByRole("link");

/** The link that an invitation has left on the page for this address. */
function invitationFor(app: Dashboard, email: string): Promise<string> {
  return app.outcome.locator("p", { has: field(app.page, `Copy: ${email}`) }).locator("code").innerText();
}

test("someone who works alone sees nothing new but a way to invite", async ({ app, api, page }) => {
  await api.shorten("menu");
  for (const path of ["/app/links/menu", settingsPath("menu"), "/app/campaigns", "/app/settings", "/app/links"]) {
    await app.open(path);
    await expect(page).toHaveURL(path);
    await expect(tabs(app)).toHaveText(["Links", "Analytics", "Campaigns", "Tags", "Import", "Settings"]);
    if (path === "/app/links") await expand(app.builder, "Options");
    await expect(page.locator("body")).not.toContainText(/workspace|member|by anyone/i, { useInnerText: true });
  }
  await field(page, "Account").click();
  await link(page, "Invite people").click();
  await expect(app.entries).toHaveText([/ada@example.com\s*Owner\s*You/]);
  await app.open();
  await expect(page, "looking shares nothing").toHaveURL("/app/links");
});

for (const javaScriptEnabled of [true, false]) {
  test.describe(javaScriptEnabled ? "with script" : "without script", () => {
    test.use({ javaScriptEnabled });

    test("an owner invites several people, and one joins in one click, makes a link and is removed", async ({ app, api, page, colleague, watch }) => {
      watch.provokes(403);
      await api.shorten("spring/a");
      const bo = await colleague(BO);
      await app.open();
      await field(page, "Account").click();
      await link(page, "Invite people").click();
      await expect(heading(page, "Members")).toBeVisible();
      await app.hydrated();
      await app.invite(`${BO},\n${CY}`);
      const [forBo, forCy] = [await invitationFor(app, BO), await invitationFor(app, CY)];
      expect(page.url()).not.toContain(new URL(forBo).searchParams.get("token"));
      await expect(app.entries).toHaveText([/ada@.*Owner/s, /cy@.*Editor\s*Invited/s, /bo@.*Editor\s*Invited/s]);

      await bo.open(forBo);
      await expect(bo.page.getByText(`Join ${OWN} as an editor.`)).toBeVisible();
      await button(bo.page, "Join the workspace").click();
      await bo.expectCodes(["spring/a"]);
      await bo.hydrated();
      await expand(bo.builder, "Options");
      await field(bo.builder, "Alias").fill("spring/b");
      await bo.shorten("https://example.com/b");
      await bo.expectCodes(["spring/b", "spring/a"]);
      const shared = bo.page.url();
      await bo.open(forBo);
      await expect(link(bo.page, "Open its links")).toBeVisible();

      await app.open();
      await expect(app.rows).toContainText([`By ${BO}`, `By ${EMAIL}`]);
      await app.goTo("Members");
      await app.choose(CY, "Revoke");
      await app.send("Revoke");
      await expect(app.entry(CY)).toHaveCount(0);
      await app.choose(BO, "Remove");
      await app.send("Remove");
      await expect(app.entries).toHaveCount(1);
      await bo.page.goto(shared);
      await expect(bo.page.getByText(NOT_A_MEMBER)).toBeVisible();
      await bo.open(forCy);
      await expect(bo.page.getByRole("alert")).toContainText("revoked");
      expect(await api.visit("spring/b")).toBe(302);
    });

    test("a refusal says who is signed in, and another account arrives where they were going", async ({ acme, colleague, watch }) => {
      watch.provokes(403);
      await acme.shorten("wanted", { tags: ["a&b"] });
      await acme.shorten("other");
      const [bo, address] = [await colleague(BO), `${ACME}/links?tag=a%26b`];
      await bo.page.goto(address);
      await expect(bo.page.getByText(NOT_A_MEMBER)).toContainText(`You are signed in as ${BO}.`);
      await link(bo.page, "Use another account").click();
      await bo.hydrated();
      await bo.signIn();
      await expect(bo.page).toHaveURL(address);
      await bo.expectCodes(["wanted"]);
    });

    test("a workspace is made, renamed, switched to and deleted with its links", async ({ app, api, page, watch }) => {
      watch.provokes(422);
      await api.shorten("mine");
      await app.open("/app/workspaces");
      await button(page, "New workspace").click();
      await app.send("New workspace", { Name: "Acme Ltd" });
      await expect(page).toHaveURL("/app/w/acme-ltd/members");
      await app.hydrated();
      await button(page, "Rename").click();
      await app.send("Rename", { Name: "Acme", "Slug (optional)": "acme" });
      await expect(page).toHaveURL(`${ACME}/members`);

      await app.open("/app/w/acme-ltd/links");
      await expand(app.builder, "Options");
      await field(app.builder, "Alias").fill("theirs");
      await app.shorten("https://example.com/theirs");
      await app.expectCodes(["theirs"]);
      await app.switchTo(OWN);
      await app.expectCodes(["mine"]);
      await app.switchTo("Acme");
      await app.expectCodes(["theirs"]);
      await app.open("/");
      await link(page, "Open your links").click();
      await expect(page, "the one that was opened last").toHaveURL(`${ACME}/links`);
      await app.expectCodes(["theirs"]);
      await app.hydrated();

      await app.switcher.click();
      await link(page, "Manage workspaces").click();
      await app.choose("Acme", "Delete");
      await app.send("Delete", { "Type its name to confirm": "Other" });
      await expect(page.locator("[aria-invalid]")).toHaveCount(1);
      expect(await api.visit("theirs")).toBe(302);
      if (!javaScriptEnabled) await app.choose("Acme", "Delete");
      await app.send("Delete", { "Type its name to confirm": "Acme" });
      await expect(app.outcome).toContainText("Deleted “Acme”");
      await expect(app.entries).toHaveText([new RegExp(OWN)]);
      expect([await api.visit("theirs"), await api.visit("mine")]).toEqual([410, 302]);
    });

    test("a workspace's name stays text", async ({ app, acme, admin, guest, page, colleague }) => {
      const name = `"'></title></script><b id=x>&amp;<!--<script>\\u003c\${1}\``;
      void acme;
      await app.open(`${ACME}/members`);
      await button(page, "Rename").click();
      await app.send("Rename", { Name: name });
      await expect(app.outcome).toContainText(name);
      await app.hydrated();
      await app.invite(BO);
      const invitation = await invitationFor(app, BO);
      const places = ["members", "activity", "workspaces", "settings"].map((path) => [guest, `${ACME}/${path}`] as const);
      for (const [who, path] of [...places, [await colleague(BO), invitation], [admin, "/app/admin/workspaces"]] as const) {
        await who.open(path);
        await expect(who.page.getByRole("main")).toContainText(name);
        await expect(who.page.locator("#x"), `markup got into ${path}`).toHaveCount(0);
      }
      await expect(app.switcher).toHaveAccessibleName(`Workspace: ${name}`);
    });
  });
}

test("earlier invitations' links stay on the page, and “New link” replaces only its own", async ({ app, acme, colleague }) => {
  void acme;
  const bo = await colleague(BO);
  await app.open(`${ACME}/members`);
  await app.invite(BO, "viewer");
  const first = await invitationFor(app, BO);
  await app.invite(CY);
  const forCy = await invitationFor(app, CY);
  const shown = async () => [await invitationFor(app, BO), await invitationFor(app, CY)];
  expect(await shown()).toEqual([first, forCy]);

  await app.choose(BO, "New link");
  await button(app.dialog, "Cancel").click();
  await bo.open(first);
  await expect(button(bo.page, "Join the workspace")).toBeVisible();
  expect(await shown()).toEqual([first, forCy]);

  await app.choose(BO, "New link");
  await app.send("New link");
  await expect(app.outcome).not.toContainText(first);
  const second = await invitationFor(app, BO);
  expect(await shown()).toEqual([second, forCy]);
  await expect(app.entry(BO)).toHaveText([/Viewer\s*Invited/]);
  await bo.open(first);
  await expect(bo.page.getByRole("alert")).toContainText("revoked");
  await bo.open(second);
  await expect(bo.page.getByText("Join Acme as a viewer.")).toBeVisible();
  await button(bo.page, "Join the workspace").click();
  await expect(bo.page).toHaveURL(`${ACME}/links`);
});

test("an admin's invitation makes a newcomer's account, and another owner's does not", async ({ acme, admin, colleague, deployment, guest, page }) => {
  await acme.shorten("plan");
  await deployment.run(["member", "set", "acme", ADMIN, "--role", "owner"]);
  const invite = async (owner: Dashboard) => {
    await owner.open(`${ACME}/members`);
    await owner.invite(CY, "viewer");
    await guest.open(await invitationFor(owner, CY));
  };
  await invite(await colleague(BO, "owner"));
  await expect(link(page, "Sign in to join")).toBeVisible();
  await expect(button(page, "Create account")).toBeHidden();

  await invite(admin);
  await expect(field(page, "Email")).toHaveValue(CY);
  await field(page, "Password").fill(PASSWORD);
  await button(page, "Create account").click();
  await expect(page).toHaveURL(`${ACME}/links`);
  await guest.expectCodes(["plan"]);
  expect(await deployment.run(["member", "list", "acme"])).toContain(`${CY}\tviewer`);
});

test("an invitation for another address cannot be used, until that account signs in", async ({ app, acme, colleague, deployment }) => {
  await acme.shorten("plan");
  await deployment.run(["user", "add", CY, "--password-stdin"], PASSWORD);
  const bo = await colleague(BO);
  await app.open(`${ACME}/members`);
  await app.invite(CY);
  await bo.open(await invitationFor(app, CY));
  await expect(bo.page.getByText(`You are signed in as ${BO}, and this invitation is for ${CY}.`)).toBeVisible();
  await expect(button(bo.page, "Join the workspace")).toBeHidden();

  await link(bo.page, "Sign in to join").click();
  await bo.signIn(PASSWORD, CY);
  await button(bo.page, "Join the workspace").click();
  await bo.expectCodes(["plan"]);
  expect(await deployment.run(["member", "list", "acme"])).toBe(`${EMAIL}\towner\n${CY}\teditor`);
});

test("an address leads a colleague through sign-in to the same view, and tells a stranger nothing", async ({ app, acme, page, colleague, watch }) => {
  watch.provokes(403);
  await acme.shorten("wanted", { tags: ["a&b"] });
  await acme.shorten("other");
  await app.open(`${ACME}/links`);
  await field(page, "Filter by tag").selectOption("a&b");
  await app.expectCodes(["wanted"]);

  const bo = await colleague(BO, "viewer");
  await bo.page.context().clearCookies();
  await bo.open(page.url());
  await bo.signIn(PASSWORD, BO);
  await expect(bo.page).toHaveURL(page.url());
  await bo.expectCodes(["wanted"]);

  const stranger = (await colleague(CY)).page;
  const answer = async (address: string) => [(await stranger.goto(address))?.status(), await stranger.locator("body").innerText()];
  expect(await answer(page.url())).toEqual([403, expect.stringContaining(NOT_A_MEMBER)]);
  expect(await answer(page.url())).toEqual(await answer("/app/w/nowhere/links"));
});

test("two tabs in two workspaces never mix", async ({ app, api, acme, context }) => {
  await api.shorten("mine");
  await acme.shorten("theirs");
  const second = new Dashboard(await context.newPage());
  await app.open();
  await second.open(`${ACME}/links`);
  for (const [tab, name] of [[app, "own"], [second, "shared"]] as const) {
    await tab.page.bringToFront();
    await expand(tab.builder, "Options");
    await field(tab.builder, "Alias").fill(name);
    await field(tab.builder, "Tags").fill(name);
    await tab.shorten(`https://example.com/${name}`);
    await expect(tab.row(name)).toBeVisible();
  }
  for (const [tab, codes] of [[app, ["own", "mine"]], [second, ["shared", "theirs"]]] as const) {
    await tab.page.bringToFront();
    await tab.goTo("Tags");
    await expect(tab.tags).toHaveText([codes[0]]);
    await tab.goTo("Links");
    await tab.expectCodes([...codes]);
  }
  expect([(await api.send("GET", "links/shared")).status, (await acme.send("GET", "links/own")).status]).toEqual([404, 404]);
});

test("“All links” never leads back to the workspace that the tab was in before", async ({ app, api, acme, page }) => {
  await api.shorten("mine");
  await acme.shorten("theirs");
  await app.open("/app/links?q=mine");
  await app.switchTo("Acme");
  await app.open("/app/links/mine");
  await link(page, "All links").click();
  await expect(page).toHaveURL("/app/links?q=mine");
  await app.open(`${ACME}/links/theirs`);
  await link(page, "All links").click();
  await expect(page).toHaveURL(`${ACME}/links`);
  await app.expectCodes(["theirs"]);
});

test("a viewer is offered nothing that changes links or members", async ({ acme, colleague }) => {
  await acme.shorten("menu", { tags: ["food"] });
  await acme.edit("menu", { long_url: "https://example.com/newer" });
  await acme.send("POST", "links/menu/codes", { alias: "carte" });
  await acme.shorten("old");
  await acme.trash("old");
  const [owner, viewer] = [await colleague(BO, "owner"), await colleague(CY, "viewer")];
  const controls: Record<string, (main: Locator) => Locator[]> = {
    links: (main) => [button(main, "Shorten"), field(main, "Select menu"), field(main, "Select all on this page"), link(main, "Edit"), link(main, "Duplicate"), link(main, "Find and replace"), ...["Check now", "Pause", "Archive", "Delete"].map((name) => button(main, name))],
    "links/old": (main) => [button(main, "Restore"), button(main, "Delete for good")],
    replace: (main) => [field(main, "Find"), button(main, "Preview")],
    "links/menu?tab=settings": (main) => ["Pause", "Delete", "Save changes", "Remove carte", "Restore example.com/menu"].map((name) => button(main, name)).concat(field(main, "Another code")),
    tags: (main) => [button(main, "Rename food"), button(main, "Delete food"), field(main, "Colour of food")],
    "campaigns?name=spring&pages=example.com&preset=Poster": (main) => [button(main, "New preset"), button(main, "Create 1 link")],
    "campaigns/presets": (main) => ["New preset", "Edit: Poster", "Delete: Poster"].map((name) => button(main, name)),
    import: (main) => [main.locator("label:has(input[type=file])")],
    members: (main) => ["Invite", "Rename", `Change role: ${EMAIL}`, `Remove: ${EMAIL}`].map((name) => button(main, name)),
  };
  // The owner shows that each is there to be found.
  for (const [who, visible] of [[owner, true], [viewer, false]] as const) {
    for (const [path, find] of Object.entries(controls)) {
      await who.open(`${ACME}/${path}`);
      if (path === "links") await field(who.page, "Actions for menu").click();
      if (path.startsWith("links/menu")) await expect(field(who.page, "Destination URL")).toBeEnabled({ enabled: visible });
      for (const control of find(who.page.getByRole("main"))) await expect(control).toBeVisible({ visible });
    }
  }
});

test("a viewer's keys and pastes begin no change", async ({ acme, colleague }) => {
  await acme.shorten("menu");
  const viewer = await colleague(BO, "viewer");
  await viewer.open(`${ACME}/links`);
  const writes: string[] = [];
  viewer.page.on("request", (request) => /\/api\/fn\/(?!list_|view_|check_)/.test(request.url()) && writes.push(request.url()));
  for (const key of ["j", "x", "c"]) await viewer.page.keyboard.press(key);
  await viewer.paste("https://example.com/one");
  await viewer.paste("https://example.com/one\nhttps://example.com/two");
  await viewer.page.waitForResponse("**/api/fn/list_links");
  await expect(viewer.page.getByRole("toolbar")).toBeHidden();
  await expect(viewer.builder).toBeHidden();
  expect(writes).toEqual([]);
});

test("a viewer's keyboard help lists no key that changes links", async ({ acme, colleague }) => {
  void acme;
  for (const [email, role, keys] of [[BO, "editor", "C/JKXEQB?"], [CY, "viewer", "/JKQ?"]] as const) {
    const who = await colleague(email, role);
    await who.open(`${ACME}/links`);
    await who.page.getByRole("heading", { level: 1 }).click();
    await who.page.keyboard.press("?");
    await expect(who.dialog.getByRole("listitem").locator("kbd")).toHaveText(keys.split(""));
    await expect(who.dialog.getByText(/Create a link|Edit it/)).toHaveCount(role === "viewer" ? 0 : 2);
  }
});

test("a demotion and a removal hold in a tab that is open", async ({ app, acme, colleague, watch }) => {
  watch.provokes(403);
  await acme.shorten("plan");
  const bo = await colleague(BO, "editor");
  await bo.open(`${ACME}/links`);
  await app.open(`${ACME}/members`);
  await app.choose(BO, "Change role");
  await app.send("Change role", { Role: "viewer" });
  await app.expectToast(`${BO} is now a viewer`);
  await bo.shorten("https://example.com/late");
  await expect(bo.builder).toContainText("A viewer cannot change links.");

  await app.choose(BO, "Remove");
  await app.send("Remove");
  await app.expectToast(`Removed ${BO}`);
  await acme.shorten("secret");
  await expect(bo.page.getByText(NOT_A_MEMBER)).toBeVisible();
  await expect(bo.row("secret")).toHaveCount(0);
  await app.goTo("Links");
  await app.expectCodes(["secret", "plan"]);
});

test("the last owner can leave only once there is another", async ({ app, acme, page, deployment, colleague, watch }) => {
  watch.provokes(403);
  await colleague(BO, "editor");
  await app.open(`${ACME}/workspaces`);
  await app.choose("Acme", "Leave");
  await app.send("Leave");
  await expect(app.dialog).toContainText("Make someone else an owner first.");
  await button(app.dialog, "Cancel").click();
  await app.goTo("Members");
  await expect(app.entry(EMAIL)).toContainText("Owner");
  await expect(app.entry(EMAIL).getByRole("button")).toHaveCount(0);

  await app.choose(BO, "Change role");
  await app.send("Change role", { Role: "owner" });
  await app.choose(EMAIL, "Leave");
  await app.send("Leave");
  await expect(page).toHaveURL("/app/workspaces");
  await expect(app.outcome).toContainText("You have left “Acme”.");
  expect(await deployment.run(["member", "list", "acme"])).toBe(`${BO}\towner`);
  expect((await acme.send("GET", "links")).status, "their key").toBe(403);
});

test("the list shows and filters by who made a link", async ({ app, acme, page, colleague, deployment, server }) => {
  await colleague(BO, "editor");
  await acme.shorten("adas");
  await new Api(server.url, await deployment.run(["key", "create", BO, "--workspace", "acme"])).shorten("bos");
  await app.open(`${ACME}/links`);
  await expect(app.rows).toContainText([`By ${BO}`, `By ${EMAIL}`]);
  const filter = field(page, "Filter by who made it");
  await link(app.row("bos"), BO).click();
  await app.expectCodes(["bos"]);
  await expect(filter).toHaveValue(BO);
  await filter.selectOption(EMAIL);
  await app.expectCodes(["adas"]);
  await app.reload();
  await app.expectCodes(["adas"]);
  await filter.selectOption("By anyone");
  await app.expectCodes(["bos", "adas"]);
});

test("the activity shows who changed what, newest first, and nothing from another workspace", async ({ app, api, acme, colleague }) => {
  const bo = await colleague(BO, "editor");
  await api.shorten("private");
  await acme.shorten("plan");
  await bo.open(`${ACME}/links`);
  await bo.act("plan", "Pause");
  await expect(bo.row("plan")).toContainText("Paused");
  await app.open(`${ACME}/members`);
  await app.choose(BO, "Change role");
  await app.send("Change role", { Role: "viewer" });
  await app.expectToast("is now a viewer");

  await bo.goTo("Activity");
  await expect(bo.entries).toContainText([/Gave the viewer role to bo@.*By ada@/s, /Paused.*plan.*By bo@/s, /Created.*plan.*By ada@.*API key/s]);
  await expect(bo.entries.filter({ hasText: "private" })).toHaveCount(0);
});

test("an admin finds a workspace, sets its tier and a member, suspends it and deletes it", async ({ acme, admin, deployment, watch }) => {
  watch.provokes(422);
  await acme.shorten("plan");
  await deployment.run(["workspace", "add", "other", "--owner", ADMIN]);
  await admin.open("/app/admin");
  await admin.show("Workspaces");
  await expect(admin.entries).toHaveCount(2);
  await admin.searchFor(EMAIL);
  await expect(admin.entries).toHaveText([/Acme.*Owned by ada@example.com.*1 member/s]);

  await admin.choose("Acme", "Edit");
  await admin.send("Save", { Tier: "Unlimited" });
  await expect(admin.entry("Acme")).toContainText("On the unlimited tier, with its own quota");
  await admin.choose("Acme", "Set a member");
  await admin.send("Set a member", { Email: ADMIN, Role: "viewer" });
  await expect(admin.entry("Acme")).toContainText("2 members");

  const statuses = async () => [await acme.visit("plan"), (await acme.send("GET", "links")).status];
  await admin.choose("Acme", "Suspend");
  await admin.send("Suspend");
  await admin.expectToast("Suspended “Acme”");
  expect(await statuses()).toEqual([410, 403]);
  await admin.choose("Acme", "Reinstate");
  await admin.expectToast("Reinstated “Acme”");
  expect(await statuses()).toEqual([302, 200]);

  await admin.choose("Acme", "Delete with links");
  await admin.send("Delete with links", { "Type its slug to confirm": "other" });
  await expect(admin.dialog).toContainText("Its slug is acme.");
  await admin.send("Delete with links", { "Type its slug to confirm": "acme" });
  await expect(admin.entries).toHaveCount(0);
  expect(await acme.visit("plan")).toBe(410);
});
