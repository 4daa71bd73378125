import { EMAIL } from "../support/account.ts";
import { field, link, settingsPath } from "../support/dashboard.ts";
import { expect, test } from "../support/fixtures.ts";

const TAG = `"'></script></select></title><b id=x>&amp;`;
const TEXT = `"'></textarea></title></script><b id=x>&amp;<!--<script>\\u003c\${1}\``;

for (const javaScriptEnabled of [false, true]) {
  test.describe(javaScriptEnabled ? "hydrated" : "rendered on the server", () => {
    test.use({ javaScriptEnabled });

    test("whatever users type stays text", async ({ app, api, page, deployment }) => {
      await deployment.run(["user", "set", EMAIL, "--name", TEXT]);
      await deployment.run(["key", "create", EMAIL, "--name", TEXT]);
      await api.shorten("hostile", { title: TEXT, note: TEXT, tags: [TAG], long_url: `https://example.com/?${TAG}` });
      await api.visit("hostile");
      await expect.poll(async () => (await api.link("hostile")).click_count).toBe(1);
      const given = encodeURIComponent(TEXT);

      const pages: Record<string, () => Promise<void>> = {
        [`/app/links?q=${given}&title=${given}&url=${given}`]: async () => {
          await expect(app.row("hostile")).toContainText(TEXT);
          await expect(app.search).toHaveValue(TEXT);
          await expect(field(app.builder, "Title")).toHaveValue(TEXT);
          await expect(field(page, "Filter by tag").getByRole("option")).toHaveText(["All tags", TAG]);
        },
        "/app/links/hostile": () => expect(app.total("Clicks")).toHaveText("1"),
        [settingsPath("hostile")]: async () => {
          await expect(field(page, "Title")).toHaveValue(TEXT);
          await expect(field(page, "Note")).toHaveValue(TEXT);
          await expect(field(page, "Tags")).toHaveValue(TAG);
        },
        [`/app/replace?q=${given}&mode=text&find=example&replace=${given}`]: async () => {
          await expect(field(page, "Replace with")).toHaveValue(TEXT);
          await expect(page.getByText("Only in these links")).toContainText(TEXT);
        },
        "/app/tags": () => expect(link(page, TAG)).toBeVisible(),
        "/app/stats": () => expect(app.section("Top links")).toContainText(TEXT),
        [`/app/stats?tag=${encodeURIComponent(TAG)}`]: () => expect(app.section("Tags")).toContainText(TAG),
        [`/app/campaigns?name=${given}&pages=${given}&preset=Poster`]: async () => {
          await expect(field(page, "Campaign name")).toHaveValue(TEXT);
          await expect(field(page, "Pages")).toHaveValue(TEXT);
        },
        "/app/settings": async () => {
          await expect(field(page, "Name")).toHaveValue(TEXT);
          await expect(app.section("API keys")).toContainText(TEXT);
        },
      };
      for (const [path, check] of Object.entries(pages)) {
        await app.open(path);
        await check();
        await expect(page.locator("#x"), `markup got into ${path}`).toHaveCount(0);
      }
    });
  });
}
