// The bookmarklet's own code is run on a page of another site, as the bookmarks bar would run it.

import { AxeBuilder } from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { EMAIL } from "../support/account.ts";
import { Dashboard, button, field, heading, link } from "../support/dashboard.ts";
import { DESTINATION_TITLE } from "../support/destination.ts";
import { ACME, expect, test } from "../support/fixtures.ts";

const SIZE = { width: 420, height: 320 };

const shorten = (page: Page) => button(page, "Shorten and copy");
const shortLink = (page: Page) => page.locator("#short-link");
const outcome = (page: Page) => page.getByRole("status", { name: "Outcome" });

async function takeBookmarklet(app: Dashboard, root = "/app"): Promise<string> {
  await app.open(`${root}/settings`);
  return (await link(app.page, "Shorten with YouRL").getAttribute("href")) ?? "";
}

/** Runs it on the page in view, and returns what it opens, which may still be loading. */
async function run(page: Page, bookmarklet: string): Promise<Page> {
  const [opened] = await Promise.all([page.context().waitForEvent("page"), page.evaluate((href) => location.assign(href), bookmarklet)]);
  return opened;
}

async function openWindow(page: Page, bookmarklet: string): Promise<Dashboard> {
  const small = new Dashboard(await run(page, bookmarklet));
  await small.page.setViewportSize({ ...SIZE, width: Math.min(SIZE.width, page.viewportSize()?.width ?? SIZE.width) });
  await small.hydrated();
  return small;
}

/** Takes the bookmarklet, goes to `url`, and opens its window there. */
async function windowFor(app: Dashboard, url: string): Promise<Dashboard> {
  const bookmarklet = await takeBookmarklet(app);
  await app.page.goto(url);
  return openWindow(app.page, bookmarklet);
}

async function expectToFit(page: Page): Promise<void> {
  const size = await page.evaluate(() => ({ width: document.documentElement.scrollWidth, height: document.documentElement.scrollHeight }));
  expect(size).toEqual(page.viewportSize());
}

async function escape(page: Page): Promise<void> {
  // The page may be gone before the key's answer comes.
  await Promise.all([page.waitForEvent("close"), page.keyboard.down("Escape").catch(() => {})]);
}

test("one press makes the link and copies it, and opening the window makes none", async ({ app, api, page, context, destination }) => {
  const article = `${destination}/article?a=1+2&b=%20#part`;
  const { page: small } = await windowFor(app, article);
  await expect(small.getByRole("main")).toContainText(`For ${EMAIL}`);
  await expect(small.getByRole("main")).toContainText(DESTINATION_TITLE);
  await expect(small.getByRole("banner")).toHaveCount(0);
  await expect(shorten(small)).toBeFocused();
  expect(await small.evaluate(() => window.opener === null)).toBe(true);
  expect(await api.links()).toEqual([]);

  await small.keyboard.press("Enter");
  await expect(outcome(small)).toHaveText("Created and copied.");
  const copied = await new Dashboard(small).clipboard();
  expect(await api.links()).toMatchObject([{ short_url: copied, long_url: article, title: DESTINATION_TITLE }]);
  await expect(shortLink(small)).toHaveText(copied);
  await expect(button(small, "Copy")).toBeFocused();
  await expectToFit(small);
  expect((await new AxeBuilder({ page: small }).setLegacyMode().analyze()).violations).toEqual([]);

  const [editor] = await Promise.all([context.waitForEvent("page"), link(small, "Edit in the dashboard").click()]);
  await expect(field(editor, "Title")).toHaveValue(DESTINATION_TITLE);
  await escape(small);
  await expect(page).toHaveURL(article);
});

test("a double click, a reload and a second window all come to one link", async ({ app, api, page, destination }) => {
  const bookmarklet = await takeBookmarklet(app);
  await page.goto(`${destination}/article`);
  const [first, second] = [await openWindow(page, bookmarklet), await openWindow(page, bookmarklet)];
  await shorten(first.page).dblclick();
  await expect(outcome(first.page)).toHaveText("Created and copied.");
  const made = await shortLink(first.page).innerText();

  await shorten(second.page).click();
  await expect(outcome(second.page)).toHaveText("It had a link already. Copied.");
  await second.page.evaluate(() => navigator.clipboard.writeText("something else"));
  await second.reload();
  await expect(outcome(second.page)).toHaveText("This link was made just now.");
  await expect(button(second.page, "Copy")).toBeFocused();
  await second.page.keyboard.press("Enter");
  await expect(outcome(second.page)).toHaveText("Copied.");
  expect(await second.clipboard()).toBe(made);
  expect(await api.links()).toMatchObject([{ short_url: made }]);
});

test("a key that is still held from the opening page makes no link", async ({ app, api, destination }) => {
  const { page: small } = await windowFor(app, `${destination}/article`);
  let requests = 0;
  small.on("request", (request) => request.url().endsWith("/shorten_once") && requests++);
  for (const key of ["Enter", "Space"]) {
    await shorten(small).blur();
    await small.keyboard.down(key);
    await shorten(small).focus();
    await small.keyboard.down(key);
    await small.keyboard.up(key);
  }
  expect([await api.links(), requests]).toEqual([[], 0]);
  await small.keyboard.press("Space");
  await expect(outcome(small)).toHaveText("Created and copied.");
});

test("someone who is signed out comes back to the same page's window", async ({ app, api, page, context, destination }) => {
  const [bookmarklet, article] = [await takeBookmarklet(app), `${destination}/a%2Fb?q=%26&next=..`];
  await page.goto(article);
  await context.clearCookies();
  const small = await openWindow(page, bookmarklet);
  await small.signIn();
  await expect(heading(small.page, "Shorten this page")).toBeVisible();
  await small.hydrated();
  expect(await api.links()).toEqual([]);
  await shorten(small.page).click();
  await expect(outcome(small.page)).toHaveText("Created and copied.");
  expect(await api.links()).toMatchObject([{ long_url: article, title: DESTINATION_TITLE }]);
  await escape(small.page);
});

test("a session that ends under the window is asked for again, and Escape first closes that dialog", async ({ app, api, context, destination, watch }) => {
  watch.provokes(401);
  const small = await windowFor(app, `${destination}/article`);
  await context.clearCookies();
  await shorten(small.page).click();
  await expect(small.dialog).toContainText("Your session has ended");
  await small.page.keyboard.press("Escape");
  await expect(small.dialog).toBeHidden();
  await expect(shorten(small.page)).toBeVisible();
  expect(await api.links()).toEqual([]);
});

test("the link goes into the bookmarklet's workspace, where a viewer can only copy", async ({ app, api, acme, page, colleague, destination }) => {
  const [bookmarklet, article] = [await takeBookmarklet(app, ACME), `${destination}/article`];
  const { page: viewers } = await colleague("bo@example.com", "viewer");
  await viewers.goto(article);
  const viewer = await openWindow(viewers, bookmarklet);
  await expect(viewer.page.getByRole("main")).toContainText("You are a viewer in this workspace, so you cannot make links.");
  await expect(shorten(viewer.page)).toHaveCount(0);

  await app.open();
  await page.goto(article);
  const { page: small } = await openWindow(page, bookmarklet);
  await expect(small.getByRole("main")).toContainText("In Acme");
  await shorten(small).click();
  const made = await shortLink(small).innerText();
  expect([await api.links(), await acme.links()]).toMatchObject([[], [{ short_url: made }]]);

  await viewer.reload();
  await expect(shortLink(viewer.page)).toHaveText(made);
  await expect(link(viewer.page, "View in the dashboard")).toBeVisible();
});

test("a hostile title and address stay text, and fit the window", async ({ app, api, page, destination }) => {
  const markup = `"'></title></script><img src=x onerror=alert(1)>&url=https://example.com/`;
  const bookmarklet = await takeBookmarklet(app);
  await page.goto(`${destination}/${"long".repeat(300)}?q=${markup}#${markup}`);
  // With a control character, and half of a surrogate pair.
  await page.evaluate((text) => (document.title = `${text}\u0085${String.fromCharCode(0xd83d)}${"W".repeat(5000)}`), markup);
  const { page: small } = await openWindow(page, bookmarklet);
  await expect(small.getByRole("main")).toContainText(markup);
  await expect(small.locator("img")).toHaveCount(0);
  await shorten(small).click();
  await expect(outcome(small)).toHaveText("Created and copied.");
  await expectToFit(small);
  expect(await api.links()).toMatchObject([{ long_url: page.url(), title: `${markup} \uFFFD`.padEnd(200, "W") }]);
});

test("a refusal is shown, and so is an address that names no page", async ({ app, api, page, watch }) => {
  watch.provokes(422);
  const long_url = "javascript:alert(1)";
  const { detail } = (await (await api.send("POST", "shorten", { long_url })).json()) as { detail: string };
  await app.open(`/app/shorten?url=${encodeURIComponent(long_url)}`);
  await shorten(page).click();
  await expect(page.getByRole("alert")).toHaveText(detail);
  await expect(shorten(page)).toBeFocused();

  await app.open("/app/shorten");
  await expect(page.getByRole("main")).toContainText("Press the bookmarklet on the page that you want to shorten.");
});

test("a clipboard that refuses is not reported as a copy", async ({ app, destination }) => {
  const { page: small } = await windowFor(app, `${destination}/article`);
  await small.evaluate(() => {
    navigator.clipboard.writeText = () => Promise.reject(new Error("Refused"));
    Object.assign(document, { execCommand: () => false });
  });
  await shorten(small).click();
  await expect(outcome(small)).toContainText("The browser would not copy it.");
  await expect(shortLink(small)).toBeVisible();
});

test("More options opens the builder, filled in", async ({ app, context, destination }) => {
  const article = `${destination}/article?a=1&b=%20`;
  const { page: small } = await windowFor(app, article);
  const [tab] = await Promise.all([context.waitForEvent("page"), link(small, "More options").click()]);
  const { builder } = new Dashboard(tab);
  await expect(field(builder, "Destination URL")).toHaveValue(article);
  await expect(field(builder, "Title")).toHaveValue(DESTINATION_TITLE);
});

test("before the WASM has arrived, the window makes the link, shows it and closes", async ({ app, api, page, context, destination }) => {
  const bookmarklet = await takeBookmarklet(app);
  await page.goto(`${destination}/article`);
  await context.route("**/*.wasm", () => {});
  const small = await run(page, bookmarklet);
  await expect(shorten(small)).toBeFocused();
  await small.keyboard.press("Enter");
  await expect(outcome(small)).toHaveText("This link was made just now.");
  expect(await api.links()).toMatchObject([{ short_url: await shortLink(small).innerText(), title: DESTINATION_TITLE }]);
  await expect(small.locator("body")).not.toHaveAttribute("data-hydrated");
  await escape(small);
});

test("a blocked window becomes a tab, and a blocked tab takes the page's place", async ({ app, page, destination }) => {
  const bookmarklet = await takeBookmarklet(app);
  await page.goto(`${destination}/article`);
  await page.evaluate(() => {
    const open = window.open.bind(window);
    window.open = (url, target, features) => (features ? null : open(url, target));
  });
  await expect(shorten(await run(page, bookmarklet))).toBeVisible();

  await page.evaluate((href) => {
    window.open = () => null;
    location.assign(href);
  }, bookmarklet);
  await expect(shorten(page)).toBeVisible();
});
