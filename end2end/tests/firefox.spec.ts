import { EMAIL, PASSWORD } from "../support/account.ts";
import { withFirefox } from "../support/firefox.ts";
import { expect, test as base } from "../support/fixtures.ts";
import type { Page } from "puppeteer-core";

const test = base.extend<{ firefox: Page }>({ firefox: ({ watch }, use) => withFirefox(watch, use) });

test("in Firefox, a newcomer makes a link, sees its click, edits it, and deletes it", async ({ firefox: page, server, destination }) => {
  test.slow();
  const shows = (selector: string) => page.waitForSelector(selector, { visible: true });
  const press = (name: string, scope = "main") => page.locator(`${scope} button::-p-text(${name})`).click();
  const visit = async () => (await fetch(`${server.url}/menu`, { redirect: "manual" })).headers.get("location");

  await page.goto(await server.setupLink());
  await shows("body[data-hydrated]");
  await page.type("#setup-email", EMAIL);
  await page.type("#setup-password", PASSWORD);
  await Promise.all([page.waitForNavigation(), page.keyboard.press("Enter")]);

  await page.locator("body[data-hydrated] #builder-long_url").fill(`${destination}/first`);
  await page.locator("#builder summary::-p-text(Options)").click();
  await page.locator("#builder-alias").fill("menu");
  await press("Shorten");
  await shows("[data-row] [aria-label='0 clicks']");

  const tab = await page.browser().newPage();
  await tab.goto(`${server.url}/menu`);
  expect(tab.url()).toBe(`${destination}/first`);
  await tab.close();
  await page.bringToFront();
  await page.locator("[data-row] [aria-label='1 click']").click();
  await shows("[aria-label=Clicks] ::-p-text(1)");

  await page.locator("nav[aria-label=Link] a::-p-text(Settings)").click();
  await shows("#editor-long_url");
  await page.locator("#editor-long_url").fill(`${destination}/second`);
  await press("Save changes");
  await shows("::-p-text(Changed the destination)");
  expect(await visit()).toBe(`${destination}/second`);

  await press("Delete");
  await shows("::-p-text(No links yet)");
  expect(await visit()).toBeNull();

  await page.goto(`${server.url}/app/links/menu?tab=settings`);
  await shows("body[data-hydrated]");
  await page.locator("[command=show-modal][commandfor=delete-link]").click();
  await shows("dialog[open]");
  await page.keyboard.press("Enter");
  await page.waitForSelector("dialog[open]", { hidden: true });
  await press("Restore");
  await shows("main button::-p-text(Pause)");
  expect(await visit()).toBe(`${destination}/second`);

  await press("Delete");
  await page.locator("main a::-p-text(Trash)").click();
  await page.locator("[aria-label='Select menu']").click();
  await press("Delete for good", "[role=toolbar]");
  await press("Delete for good", "dialog[open]");
  await shows("::-p-text(The trash is empty)");
  expect(await visit()).toBeNull();
});
