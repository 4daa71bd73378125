import { button, field, expand } from "../support/dashboard.ts";
import { expect, test } from "../support/fixtures.ts";
import { hold } from "../support/hold.ts";

test("what is typed before the WASM arrives is kept", async ({ app, api, page }) => {
  await api.shorten("needle");
  await api.shorten("hay");
  const release = await hold(page, "**/*.wasm");
  await page.goto("/app/links", { waitUntil: "commit" });
  await field(app.builder, "Destination URL").fill("https://example.com/early");
  await expand(app.builder, "Options");
  await field(app.builder, "Alias").fill("early");
  await field(app.builder, "Note").fill("Typed early");
  await field(app.builder, "Expires").selectOption("In 1 day");
  await app.search.fill("needle");
  await expect(page.locator("body")).not.toHaveAttribute("data-hydrated");

  release();
  await app.hydrated();
  await app.expectCodes(["needle"]);
  await expect(app.builder.getByText("Available")).toBeVisible();
  await button(app.builder, "Shorten").click();
  await app.expectToast("/early");
  const made = await api.link("early");
  expect(made).toMatchObject({ long_url: "https://example.com/early", note: "Typed early" });
  expect(made.expires_at).not.toBeNull();
});

test("the form works while the WASM is still on its way", async ({ app, page }) => {
  await hold(page, "**/*.wasm");
  await page.goto("/app/links", { waitUntil: "commit" });
  await app.shorten("https://example.com/impatient");
  await expect(app.rows).toContainText(["example.com/impatient"]);
  await expect(page.locator("body")).not.toHaveAttribute("data-hydrated");
});
