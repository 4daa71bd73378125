import { button, field, expand } from "../support/dashboard.ts";
import { expect, test } from "../support/fixtures.ts";

test("the builder checks the alias, takes every option, and copies the link", async ({ guest: app, api, server }) => {
  await api.shorten("taken", { tags: ["newsletter"] });
  // Through the sign-in page, so that the zone is the one that the browser itself reports.
  await app.open();
  await app.signIn();
  await expect(app.builder).toBeVisible();
  await app.hydrated();
  const { builder } = app;
  const url = field(builder, "Destination URL");
  await url.fill("https://example.com/a%2Fb?z=1+2&flag&utm_source=old&y=%7e#part");
  await expand(builder, "Options");

  await field(builder, "Alias").fill("taken");
  await expect(field(builder, "Alias")).toHaveAccessibleDescription(/taken/);
  await field(builder, "Alias").fill("spring");
  await expect(field(builder, "Alias")).toHaveAccessibleDescription("Available");

  await field(builder, "Title").fill("Spring sale");
  await field(builder, "Note").fill("For the May issue");
  await field(builder, "Tags").fill("sale, ne");
  await button(builder, "Add the tag newsletter").click();
  await field(builder, "Expires").selectOption("At a time I choose…");
  await expect(builder.getByText(/^In the time zone Asia\/(Kolkata|Calcutta)/)).toBeVisible();
  await field(builder, "Expiry date and time").fill("2099-03-01T09:00");

  await expand(builder, "UTM parameters");
  await expect(field(builder, "Source")).toHaveValue("old");
  await field(builder, "Source").fill("mail");
  await field(builder, "Campaign").pressSequentially("a&b");
  const long_url = "https://example.com/a%2Fb?z=1+2&flag&utm_source=mail&y=%7e&utm_campaign=a%26b#part";
  await expect(url).toHaveValue(long_url);

  await button(builder, "Shorten").click();
  await app.expectToast("Created and copied");
  expect(await app.clipboard()).toBe(`${server.url}/spring`);
  await expect(url).toHaveValue("");
  const made = await api.link("spring");
  expect(made).toMatchObject({ long_url, title: "Spring sale", note: "For the May issue", expires_at: "2099-03-01T03:30:00Z" });
  expect(made.tags.toSorted()).toEqual(["newsletter", "sale"]);
});

test("the builder explains a refusal, offers an existing link, and takes an expiry preset", async ({ app, api, server, watch }) => {
  watch.provokes(422);
  await api.shorten("known");
  await app.open();
  const url = field(app.builder, "Destination URL");
  await app.shorten("javascript:alert(1)");
  await expect(url).toHaveAttribute("aria-invalid", "true");
  await expect(url).toHaveAccessibleDescription(/http/);
  await expect(url).toHaveValue("javascript:alert(1)");
  await expect(url).toBeFocused();

  await url.fill("https://example.com/known");
  await expect(app.builder.getByText("You already have a link to this")).toBeVisible();
  await button(app.builder, "Copy the link known").click();
  await app.expectToast("Copied to the clipboard");
  expect(await app.clipboard()).toBe(`${server.url}/known`);

  await expand(app.builder, "Options");
  await field(app.builder, "Alias").fill("weekly");
  await field(app.builder, "Expires").selectOption("In 1 week");
  await app.shorten("https://example.com/weekly");
  await app.expectCodes(["weekly", "known"]);
  const { created_at, expires_at } = await api.link("weekly");
  expect((Date.parse(expires_at ?? "") - Date.parse(created_at)) / 86_400_000).toBeCloseTo(7, 1);
});
