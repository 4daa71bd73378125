import { expect, test } from "../support/fixtures.ts";

// The `watch` fixture fails these if the page breaks its policy or calls another host.

test("the API's reference shows every operation", async ({ page, request }) => {
  const { paths } = (await (await request.get("/api/openapi.json")).json()) as { paths: Record<string, object> };
  const operations = Object.values(paths).flatMap((methods) => Object.keys(methods));

  await page.goto("/api/docs");
  await expect(page.locator(".opblock")).toHaveCount(operations.length);
});

test("the reference's example makes a link, and shows the command that does the same", async ({ app, page, server }) => {
  // Asked for only because it signs in.
  void app;
  await page.goto("/api/docs");
  const create = page.locator("#operations-Links-create_link");
  await create.locator(".opblock-summary-control").click();
  await create.getByRole("button", { name: "Try it out" }).click();
  await create.getByRole("button", { name: "Execute" }).click();

  await expect(create.locator(".live-responses-table")).toContainText(`${server.url}/menu`);
  await expect(create.locator(".curl-command")).toContainText(`'${server.url}/api/v1/shorten'`);
});
