import { EMAIL, PASSWORD } from "../support/account.ts";
import { button, field, link } from "../support/dashboard.ts";
import { expect, test } from "../support/fixtures.ts";

test("a newcomer goes from the first run to a click counted without a reload", async ({ guest, page, server, destination }) => {
  const setup = await server.setupLink();
  await guest.open(setup);
  await field(page, "Email").fill(EMAIL);
  await field(page, "Password").fill(PASSWORD);
  await button(page, "Create account").click();
  await expect(page).toHaveTitle("Links · YouRL");
  await guest.hydrated();
  await expect(page.getByText("No links yet")).toBeVisible();

  let loads = 0;
  page.on("load", () => loads++);
  await guest.shorten(`${destination}/first?a=1`);
  await expect(link(guest.rows, "0 clicks")).toBeVisible();
  expect(await guest.follow(guest.rows)).toBe(`${destination}/first?a=1`);
  await expect(link(guest.rows, "1 click")).toBeVisible();
  expect(loads).toBe(0);

  await guest.open(setup);
  await expect(page.getByRole("alert")).toBeVisible();
  await expect(button(page, "Create account")).toBeHidden();
});
