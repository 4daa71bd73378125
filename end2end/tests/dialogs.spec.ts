// Every way out of a dialog but its action changes nothing, and leaves nothing for the next time.

import type { ElementHandle, Locator, Page, Request } from "@playwright/test";
import { EMAIL, PASSWORD } from "../support/account.ts";
import { ADMIN_TOUR_OPTIONS } from "../support/admin-tour.ts";
import { TRASH, button, field } from "../support/dashboard.ts";
import { ACME, expect, test } from "../support/fixtures.ts";
import { REACH_LOOPBACK } from "../support/receiver.ts";
import { unusedProvider } from "../support/team-tour.ts";
import { beginTwoStep, finishTwoStep } from "../support/two-step.ts";

test.use({ contextOptions: { reducedMotion: "reduce" } });

// An image is sent as it is chosen, so choosing one is an action.
const FIELDS = ":is(input, select, textarea):not([type=hidden], [hidden], [readonly], :disabled, [accept^=image])";
const SCRIBBLES: Record<string, string> = { email: "left@example.com", url: "https://left.example/", number: "7", color: "#123456", "datetime-local": "2099-03-01T09:00" };
const REFUSAL = "Refused by the test.";
/** The walk finds dialogs by itself. These show that it still reaches each page and state that has one. */
const KNOWN = `shortcuts qr-code tag-links expire-links delete-links delete-link remove-code unsaved-edits rename-tag delete-tag revoke-key delete-account
  reports-block links-block users-edit users-suspend users-hand-over users-erase invitations-create invitations-revoke
  domains-add domains-save domains-check domains-remove blocklist-add blocklist-load users-verify two-step-off
  members-invite members-renew members-revoke members-role members-remove own-create own-rename own-leave own-delete
  workspaces-tier workspaces-member workspaces-suspend workspaces-delete
  presets-add presets-save presets-delete sharing-share sharing-revoke apps-save
  webhooks-add webhooks-test webhooks-save webhooks-rotate webhooks-off webhooks-delete`.split(/\s+/);

const isWrite = (request: Request) => request.method() !== "GET" && !/\/api\/fn\/(list|view|count|check(?!_links)|has)_/.test(request.url());

const EXITS: Record<string, (dialog: Locator, cancel: Locator) => Promise<void>> = {
  Cancel: (_, cancel) => cancel.click(),
  Escape: (dialog) => dialog.page().keyboard.press("Escape"),
  X: (dialog) => button(dialog, "Close").click(),
  Enter: async (dialog, cancel) => {
    // Where a dialog only asks a question, the focus must start on the way out.
    const isQuestion = (await dialog.locator(FIELDS).count()) === 0 && (await button(dialog, "Cancel").count()) === 1;
    if (!isQuestion) await cancel.focus();
    await dialog.page().keyboard.press("Enter");
  },
};

function contents(dialog: Locator) {
  return dialog.evaluate((dialog: HTMLElement) => ({
    text: dialog.innerText,
    fields: [...dialog.querySelectorAll<HTMLInputElement>("input, select, textarea")].map(({ value, checked }) => [value, checked]),
  }));
}

/** Changes every field, to a value that the browser would let the form send. */
async function scribble(dialog: Locator): Promise<void> {
  for (const fold of await dialog.locator("details").all()) await fold.evaluate((fold: HTMLDetailsElement) => (fold.open = true));
  for (const control of await dialog.locator(FIELDS).all()) {
    const type = await control.evaluate((control: HTMLInputElement) => control.type);
    if (type === "select-one") {
      await control.selectOption({ index: await control.evaluate((select: HTMLSelectElement) => (select.selectedIndex + 1) % select.length) });
    } else if (type === "file") await control.setInputFiles({ name: "hosts", mimeType: "text/plain", buffer: Buffer.from("left.example") });
    else if (type === "checkbox" || type === "radio") await control.click();
    else await control.fill(SCRIBBLES[type] ?? "left.example");
  }
}

/** Leaves the dialog by each way out, and once more after a refusal. */
async function leaveEveryWay(page: Page, open: () => Promise<unknown>): Promise<void> {
  const dialog = page.getByRole("dialog");
  await expect(dialog).toBeVisible();
  const [title, fresh] = [await dialog.getByRole("heading").innerText(), await contents(dialog)];
  const cancel = (await button(dialog, "Cancel").count()) ? button(dialog, "Cancel") : button(dialog, "Close");
  const writes: string[] = [];
  const note = (request: Request) => isWrite(request) && writes.push(request.url());
  const leave = async (how: string, exit: () => Promise<void>) => {
    page.on("request", note);
    await exit();
    await expect(dialog, `“${title}” after ${how}`).toBeHidden();
    await page.evaluate(() => new Promise(requestAnimationFrame));
    expect(writes, `what ${how} sent from “${title}”`).toEqual([]);
    page.off("request", note);
    await open();
    await expect.poll(() => contents(dialog), `“${title}” when it is opened after ${how}`).toEqual(fresh);
  };
  for (const [how, exit] of Object.entries(EXITS)) {
    await scribble(dialog);
    await leave(how, () => exit(dialog, cancel));
  }

  const action = dialog.locator("form[action*='/api/fn/'] button:not([type=button])");
  if (await action.count()) {
    const json = { problem: { code: "invalid_input", detail: REFUSAL } };
    await page.route("**/api/fn/*", (route) => (isWrite(route.request()) ? route.fulfill({ status: 422, json }) : route.fallback()));
    await scribble(dialog);
    await action.click();
    await expect(dialog.getByRole("alert").filter({ hasText: REFUSAL }), `the refusal in “${title}”`).toBeVisible();
    await page.unroute("**/api/fn/*");
    await leave("a refusal", () => cancel.click());
  }
  await cancel.click();
}

/** Presses a button, even in a closed menu, and returns the id of the dialog that it opens. What it sends goes nowhere. */
function tryButton(control: ElementHandle<Node>): Promise<string | undefined> {
  return control.evaluate(async (control: HTMLElement) => {
    const fetch = window.fetch.bind(window);
    window.fetch = () => new Promise(() => {});
    if (control.isConnected) control.click();
    await new Promise(requestAnimationFrame);
    window.fetch = fetch;
    return document.querySelector("dialog[open]")?.id;
  });
}

test.describe(() => {
  test.use({ serveOptions: async ({}, use) => use(`${ADMIN_TOUR_OPTIONS} ${REACH_LOOPBACK} ${await unusedProvider()}`) });

  test("every dialog is left by Cancel, Escape, X and Enter with nothing changed or kept", async ({ app, api, acme, page, request, deployment, server, watch }) => {
    test.setTimeout(900_000);
    watch.provokes(422);
    await deployment.run(["user", "set", EMAIL, "--admin", "true"]);
    await deployment.run(["user", "add", "lin@example.com"]);
    await deployment.run(["domain", "add", "go.example.org"]);
    await api.shorten("old");
    await api.trash("old");
    await api.shorten("menu", { tags: ["food"] });
    expect((await api.send("POST", "links/menu/codes", { alias: "carte" })).ok).toBe(true);
    expect((await api.send("POST", "shares", { tag: "food" })).ok).toBe(true);
    expect((await api.send("POST", "webhooks", { url: `${server.url}/api/health`, events: ["link.broken"] })).ok).toBe(true);
    const forms = { report_link: { link: "menu", reason: "spam" }, administer: { verb: "invitations-create", "values[tier]": "free", "values[days]": "7" } };
    for (const [name, form] of Object.entries(forms)) {
      const send = async () => (await page.request.post(`/api/fn/${name}`, { form, headers: { origin: server.url } })).ok();
      await expect.poll(send, name).toBe(true);
    }
    void acme;
    await deployment.run(["member", "set", "acme", "lin@example.com", "--role", "editor"]);
    await app.open(`${ACME}/members`);
    await app.invite("bo@example.com");
    await expect(app.outcome).toBeVisible();
    // An invitation for no address makes an account whose address is not proved.
    await app.open("/app/admin/invitations");
    await button(page, "Invite").click();
    await app.send("Invite");
    const form = { token: new URL(await app.madeLink()).searchParams.get("token") ?? "", email: "cy@example.com", password: PASSWORD };
    await expect(await request.post("/api/fn/accept_invitation", { form, headers: { origin: server.url } })).toBeOK();
    await app.open("/app/settings");
    await finishTwoStep(app, await beginTwoStep(app));

    const stored = async () => {
      const paths = ["links", "links?state=trashed", "tags", "shares", "webhooks", "admin/domains", "admin/reports", "admin/blocklist", "admin/log"];
      const replies = await Promise.all(paths.map((path) => api.send("GET", path)));
      expect(replies.map((reply) => reply.status)).toEqual(paths.map(() => 200));
      const lists = [["workspace", "list"], ["member", "list", "acme"]].map((command) => deployment.run(command));
      return Promise.all([...replies.map((reply) => reply.text()), ...lists]);
    };
    const before = await stored();

    // The one that no button opens has the next test.
    const tried = new Set(["sign-in-again"]);
    const tryEach = async (controls: Locator) => {
      for (const control of await controls.elementHandles()) {
        const id = await tryButton(control);
        if (id === undefined) continue;
        if (tried.has(id)) await page.keyboard.press("Escape");
        else await test.step(id, () => leaveEveryWay(page, () => tryButton(control)));
        tried.add(id);
      }
    };
    const tryButtons = async () => {
      for (const row of await page.getByRole("checkbox", { name: /^Select / }).all()) await row.check();
      await tryEach(page.locator("button:not(dialog *, nav[aria-label=Link] ~ [hidden] *, form button:not([type=button]))"));
    };
    // First, since every list and every link's page holds a question that opens only in the trash.
    for (const path of [TRASH, "/app/links/old"]) {
      await app.open(path);
      await tryButtons();
    }
    const pages = new Set(["/app/links"]);
    for (const path of pages) {
      await app.open(path);
      const links = await page.locator("a[href^='/app/']").evaluateAll((all: HTMLAnchorElement[]) => all.map((link) => link.pathname));
      for (const found of links) {
        // First, since its dialogs are in the page, but hidden, on the other tab too.
        if (/\/links\/./.test(found)) pages.add(`${found}?tab=settings`);
        pages.add(found);
      }
      await tryButtons();

      const untried = async () => (await page.locator("dialog").evaluateAll((all) => all.map(({ id }) => id))).filter((id) => !tried.has(id));
      // A page may also ask before it is left with something typed.
      if ((await untried()).length > 0) {
        await page.locator("main form").getByRole("textbox").first().fill("https://left.example/");
        await tryEach(page.getByRole("navigation", { name: "Main" }).getByRole("link").first());
      }
      expect(await untried(), `dialogs on ${path} that nothing opened`).toEqual([]);
    }
    expect(await stored()).toEqual(before);
    expect(KNOWN.filter((known) => ![...tried].some((id) => `${id}-`.startsWith(`${known}-`))), "dialogs that the walk missed").toEqual([]);
  });
});

test("the dialog for signing in again keeps no password and no error", async ({ app, page, context, watch }) => {
  watch.provokes(401, 422);
  await app.open("/app/settings");
  await context.clearCookies();
  const save = button(page, "Save profile");
  const open = async () => {
    await save.click();
    await expect(field(app.dialog, "Password")).toBeVisible();
  };
  await open();
  await leaveEveryWay(page, open);
});

test("an answer that comes after its dialog was left does not reach the next one", async ({ app, api, page, watch }) => {
  watch.provokes(422);
  await api.shorten("menu", { tags: ["first", "second"] });
  await app.open("/app/tags");
  const json = { problem: { code: "invalid_input", detail: REFUSAL } };
  await page.route("**/api/fn/rename_tag", async (route) => {
    await expect(button(app.dialog, "Cancel"), "it is too late to cancel").toBeHidden();
    await button(app.dialog, "Hide").click();
    await button(page, "Rename second").click();
    await route.fulfill({ status: 422, json });
  });
  await button(page, "Rename first").click();
  await field(app.dialog, "New name").fill("third");
  await button(app.dialog, "Rename").click();
  await expect(page.locator(".toasts")).toContainText(REFUSAL);
  await expect(field(app.dialog, "New name")).toHaveValue("second");
  await expect(app.dialog).not.toContainText(REFUSAL);
});

for (const javaScriptEnabled of [true, false]) {
  test.describe(javaScriptEnabled ? "with script" : "without script", () => {
    test.use({ javaScriptEnabled });

    test("a dialog that rows share acts on the row that opened it, and closes when it is done", async ({ app, api, page }) => {
      await api.shorten("main");
      for (const alias of ["one", "two", "three"]) await api.send("POST", "links/main/codes", { alias });
      await app.openSettings("main");
      await button(page, "Remove one").click();
      await button(app.dialog, "Cancel").click();
      await button(page, "Remove two").click();
      await expect(app.dialog.getByRole("heading")).toHaveText("Remove two?");
      await button(app.dialog, "Remove").click();
      await expect(button(page, "Remove two")).toBeHidden();
      await expect(app.dialog).toBeHidden();
      expect(await Promise.all(["one", "two", "three"].map((code) => api.visit(code)))).toEqual([302, 410, 302]);
    });
  });
}
