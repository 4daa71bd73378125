import { button, field, expand } from "../support/dashboard.ts";
import { expect, test } from "../support/fixtures.ts";

test("each pasted line becomes a link, and a refused one stays to be fixed", async ({ app, api }) => {
  await app.open();
  await field(app.builder, "Destination URL").focus();
  await app.paste("https://example.com/one\r\n\r\n  example.com/two \r\njavascript:alert(1)\r\n");
  await expand(app.builder, "Options");
  await expect(field(app.builder, "Alias")).toBeHidden();
  await field(app.builder, "Tags").fill("batch");
  await button(app.builder, "Shorten 3 URLs").click();

  const results = app.section("Results");
  await expect(results.getByRole("heading")).toHaveText("Created 2 links, refused 1 line");
  await expect(results.getByRole("listitem")).toContainText(["example.com/one", "example.com/two", /javascript:alert\(1\).*http/]);
  const lines = field(app.builder, "Destination URLs");
  await expect(lines).toHaveValue("javascript:alert(1)");
  await lines.fill("https://example.com/three");
  await button(app.builder, "Shorten 1 URL").click();
  await expect(results.getByRole("heading")).toHaveText("Created 3 links");
  await expect(field(app.builder, "Destination URL")).toHaveValue("");
  await expect(app.rows).toHaveCount(3);

  await button(results, "Copy all").click();
  await app.expectToast("Copied to the clipboard");
  const codes = (await app.clipboard()).split("\n").map((url) => new URL(url).pathname.slice(1));
  expect(await Promise.all(codes.map((code) => api.link(code)))).toMatchObject(
    ["one", "two", "three"].map((path) => ({ long_url: `https://example.com/${path}`, tags: ["batch"] })),
  );
});

test("lines pasted on another page reach the builder, and too many are refused and kept", async ({ app, page, watch }) => {
  watch.provokes(422);
  await app.open("/app/tags");
  const text = Array.from({ length: 1001 }, (_, line) => `example.com/${line}`).join("\n");
  await app.paste(text);
  await button(app.builder, "Shorten 1,001 URLs").click();
  await expect(app.builder.getByRole("alert")).toContainText(/1,?000/);
  await expect(field(app.builder, "Destination URLs")).toHaveValue(text);
  await button(app.builder, "Cancel").click();
  await expect(field(app.builder, "Destination URL")).toBeFocused();
  await expect(page.getByText("No links yet")).toBeVisible();
});
