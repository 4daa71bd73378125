import { Dub } from "dub";
import * as errors from "dub/models/errors";
import { EMAIL, PASSWORD } from "../support/account.ts";
import { ADMIN } from "../support/admin.ts";
import { PHONE } from "../support/browser.ts";
import type { Server } from "../support/deployment.ts";
import { expect, test as base } from "../support/fixtures.ts";

const PAGE = "https://example.com/page";

const test = base.extend<{ key: string; dub: Dub }>({
  key: async ({ api, deployment }, use) => {
    // Asked for only because it adds the user.
    void api;
    await use(await deployment.run(["key", "create", EMAIL]));
  },
  dub: async ({ server, key }, use) => use(client(server, key)),
});

function client(server: Server, token: string): Dub {
  return new Dub({ token, serverURL: `${server.url}/api/dub` });
}

/** The SDK throws these classes only for an answer that has the right status and shape. */
async function refused(call: Promise<unknown>, kind: new (...args: never[]) => Error, words: string): Promise<void> {
  await expect(call).rejects.toBeInstanceOf(kind);
  await expect(call).rejects.toThrow(words);
}

async function keys(dub: Dub, request: Parameters<Dub["links"]["list"]>[0] = {}): Promise<string[]> {
  return (await dub.links.list(request)).result.map((link) => link.key);
}

test("a link keeps each field that we have, and is unchanged when it is sent back", async ({ dub, api, server }) => {
  const fields = {
    key: "sale",
    archived: true,
    comments: "For the poster",
    expiresAt: "2100-01-01T00:00:00Z",
    expiredUrl: "https://example.com/over",
    proxy: true,
    title: "Sale",
    description: "Half price",
    image: "https://example.com/sale.png",
    ios: "https://example.com/ios",
    android: "https://example.com/android",
    geo: { AT: "https://example.com/de", DE: "https://example.com/de", FR: "https://example.com/fr" },
    utmSource: "poster",
    testVariants: [
      { url: "https://example.com/a", percentage: 30 },
      { url: "https://example.com/b", percentage: 70 },
    ],
  };
  const link = await dub.links.create({ ...fields, url: PAGE, password: "open sesame", tagNames: ["print"] });
  expect(link).toMatchObject({ ...fields, url: `${PAGE}?utm_source=poster`, tags: [{ name: "print" }] });
  expect(link.shortLink).toBe(`${server.url}/sale`);
  expect(link.password).toBe("********");

  const stored = await api.link("sale");
  expect(stored).toMatchObject({
    note: "For the poster",
    has_password: true,
    is_archived: true,
    card: { title: "Sale", description: "Half price" },
    rules: [{ os: ["ios"] }, { os: ["android"] }, { country: ["AT", "DE"] }, { country: ["FR"] }],
  });
  expect(await dub.links.get({ linkId: link.id })).toEqual(link);
  expect(await dub.links.get({ domain: link.domain, key: "sale" })).toEqual(link);
  await dub.links.update(link.id, link);
  expect(await api.link("sale")).toEqual(stored);

  const off = { password: null, expiresAt: null, ios: null, geo: null, testVariants: null, utmSource: null };
  expect(await dub.links.update(link.id, { ...off, key: "offer", proxy: false })).toMatchObject({
    ...off,
    id: link.id,
    key: "offer",
    url: PAGE,
    proxy: false,
    android: fields.android,
  });
});

test("an update leaves alone what Dub cannot express", async ({ dub, api }) => {
  const rule = { long_url: "https://example.com/german-iphone", os: ["ios"], language: ["de"] };
  const own = { max_clicks: 5, forward_query: true };
  expect((await api.send("POST", "shorten", { long_url: PAGE, alias: "store", rules: [rule], ...own })).status).toBe(201);

  const link = await dub.links.get({ key: "store" });
  expect(link.ios).toBeNull();
  await dub.links.update(link.id, { ios: "https://example.com/ios", geo: null });
  expect(await api.link("store")).toMatchObject({ ...own, rules: [rule, { long_url: "https://example.com/ios" }] });
});

test("an upsert finds the link to its URL, and a deleted or trashed link is gone", async ({ dub, api }) => {
  const link = await dub.links.upsert({ url: PAGE, key: "menu", ios: "https://example.com/ios" });
  expect(await dub.links.upsert({ url: PAGE, comments: "Again" })).toMatchObject({ id: link.id, comments: "Again" });

  expect(await dub.links.delete(link.id)).toEqual({ id: link.id });
  await refused(dub.links.get({ linkId: link.id }), errors.NotFound, link.id);
  const again = await dub.links.upsert({ url: PAGE, key: "menu" });
  expect(again.id).not.toBe(link.id);

  await api.trash("menu");
  await refused(dub.links.get({ key: "menu" }), errors.NotFound, "menu");
  await refused(dub.links.update(again.id, { title: "Menu" }), errors.NotFound, again.id);
  expect(await dub.links.count({ showArchived: true })).toBe(0);
  expect((await dub.links.upsert({ url: PAGE })).id).not.toBe(again.id);
});

test("upserts of one URL at once make one link, even with a password", async ({ dub }) => {
  const spellings = [PAGE, PAGE, PAGE, "https://EXAMPLE.com/page"];
  const links = await Promise.all(spellings.map((url) => dub.links.upsert({ url, password: "open sesame" })));
  expect(new Set(links.map((link) => link.id)).size).toBe(1);
  expect(await dub.links.count()).toBe(1);
});

test("lists are paged and filtered", async ({ dub, deployment }) => {
  await deployment.run(["domain", "add", "b.example"]);
  await expect.poll(async () => (await dub.domains.list()).result.length).toBe(2);
  const first = await dub.links.create({ url: `${PAGE}/lunch`, key: "one", tagNames: "red" });
  await dub.links.create({ url: PAGE, key: "two", tagNames: "blue" });
  const third = await dub.links.create({ url: PAGE, key: "three", domain: "b.example" });
  await dub.links.create({ url: PAGE, key: "four", archived: true });

  const pages = [];
  for await (const page of await dub.links.list({ pageSize: 2 })) pages.push(page.result.map((link) => link.key));
  expect(pages).toEqual([["three", "two"], ["one"]]);
  expect(await keys(dub, { startingAfter: third.id, pageSize: 1 })).toEqual(["two"]);
  expect(await keys(dub, { endingBefore: first.id })).toEqual(["three", "two"]);
  expect(await keys(dub, { showArchived: true })).toEqual(["four", "three", "two", "one"]);
  expect(await keys(dub, { search: "lunch" })).toEqual(["one"]);
  expect(await keys(dub, { tagNames: ["RED", "blue"] })).toEqual(["two", "one"]);
  expect(await keys(dub, { tagIds: first.tags?.map((tag) => tag.id) })).toEqual(["one"]);
  expect(await keys(dub, { domain: "b.example" })).toEqual(["three"]);
  expect(await dub.links.count({ domain: first.domain })).toBe(2);
});

test("links are created, updated and deleted in bulk", async ({ dub }) => {
  const results = await dub.links.createMany([
    { url: PAGE, key: "a" },
    { url: PAGE, externalId: "7" },
    { url: PAGE, key: "app/reserved" },
    { url: PAGE, key: "b", archived: true },
  ]);
  expect(results).toMatchObject([
    { key: "a" },
    { code: "unprocessable_entity", error: expect.stringContaining("externalId"), link: { externalId: "7" } },
    { code: "unprocessable_entity", error: expect.stringContaining("key: ") },
    { key: "b", archived: true },
  ]);
  const linkIds = results.flatMap((result) => ("id" in result ? [result.id] : []));

  const withUnknown = { linkIds: [...linkIds, "nothing"], data: { comments: "Both" } };
  await refused(dub.links.updateMany(withUnknown), errors.NotFound, "nothing");
  expect(await dub.links.updateMany({ linkIds, data: { utmMedium: "mail" } })).toMatchObject([
    { key: "a", utmMedium: "mail", comments: null },
    { key: "b", utmMedium: "mail", comments: null },
  ]);
  expect(await dub.links.deleteMany({ linkIds: withUnknown.linkIds })).toEqual({ deletedCount: 2 });
  expect(await dub.links.count({ showArchived: true })).toBe(0);

  // Together these are past the limit of an ordinary body.
  const long = (length: number) => Array.from({ length }, () => ({ url: `${PAGE}/${"x".repeat(3000)}` }));
  await refused(dub.links.createMany(long(101)), errors.UnprocessableEntity, "1 to 100");
  await dub.links.createMany(long(100));
  expect(await dub.links.count()).toBe(100);
});

test("tags are created, renamed and deleted", async ({ dub, api }) => {
  const tag = await dub.tags.create({ name: "Café", color: "brown" });
  const other = await dub.tags.create({ name: "web" });
  await refused(dub.tags.create({ name: "WEB" }), errors.Conflict, "already");
  expect(await dub.tags.list({ sortOrder: "desc" })).toEqual([other, tag]);
  expect(await dub.tags.list({ search: "caf" })).toEqual([{ id: tag.id, name: "Café", color: "brown" }]);
  expect((await dub.links.create({ url: PAGE, key: "menu", tagIds: [tag.id] })).tags).toEqual([tag]);

  await refused(dub.tags.update(tag.id, { name: "web" }), errors.Conflict, "already");
  const renamed = await dub.tags.update(tag.id, { name: "print", color: "blue" });
  expect(await dub.tags.list({ ids: [renamed.id] })).toEqual([{ id: renamed.id, name: "print", color: "blue" }]);
  expect((await api.link("menu")).tags).toEqual(["print"]);

  await dub.tags.delete(renamed.id);
  expect((await api.link("menu")).tags).toEqual([]);
  await refused(dub.links.create({ url: PAGE, tagIds: renamed.id }), errors.NotFound, renamed.id);
});

test("everyone lists domains, and only an admin changes them", async ({ dub, deployment, server }) => {
  await deployment.run(["user", "add", ADMIN, "--admin", "--password-stdin"], PASSWORD);
  const admin = client(server, await deployment.run(["key", "create", ADMIN]));
  await refused(dub.domains.create({ slug: "b.example" }), errors.Forbidden, "admin");

  await admin.domains.create({ slug: "b.example" });
  await admin.domains.update("b.example", { notFoundUrl: PAGE });
  expect((await dub.domains.list()).result).toMatchObject([
    { slug: new URL(server.url).host, primary: true, notFoundUrl: null },
    { slug: "b.example", primary: false, notFoundUrl: PAGE },
  ]);
  await admin.domains.delete("b.example");
  expect((await dub.domains.list()).result).toHaveLength(1);
});

test("analytics count, rank and filter clicks", async ({ dub, api }) => {
  const menu = await dub.links.create({ url: PAGE, key: "menu", tagNames: "print" });
  await dub.links.create({ url: PAGE, key: "other" });
  await api.visit("menu", { referer: "https://news.example/story" });
  await api.visit("menu?qr", { "user-agent": PHONE.userAgent });
  await api.visit("other");
  const report = dub.analytics.retrieve.bind(dub.analytics);
  await expect.poll(() => report({})).toEqual({ clicks: 3, leads: 0, sales: 0, saleAmount: 0 });

  for (const [groupBy, rows] of [
    ["devices", [{ device: "Desktop", clicks: 2 }, { device: "Mobile", clicks: 1 }]],
    ["os", [{ os: "Windows", clicks: 2 }, { os: "Android", clicks: 1 }]],
    ["browsers", [{ browser: "Chrome", clicks: 3 }]],
    ["referers", [{ referer: "(direct)", clicks: 2 }, { referer: "news.example", clicks: 1 }]],
    ["triggers", [{ trigger: "link", clicks: 2 }, { trigger: "qr", clicks: 1 }]],
    ["countries", [{ country: "Unknown", clicks: 3 }]],
    ["cities", [{ city: "Unknown", clicks: 3 }]],
    ["top_links", [{ id: menu.id, url: PAGE, clicks: 2 }, { key: "other", clicks: 1 }]],
  ] as const) {
    expect(await report({ groupBy }), groupBy).toMatchObject([...rows]);
  }

  // An hour is less than any day, so these tell a range of times from one of days.
  const inHours = (hours: number) => new Date(Date.now() + hours * 3_600_000).toISOString();
  for (const [request, clicks] of [
    [{ linkId: menu.id }, 2],
    [{ domain: menu.domain, key: "other" }, 1],
    [{ tagId: menu.tags?.[0]?.id, device: "Mobile" }, 1],
    [{ referer: "(direct)", qr: false }, 1],
    [{ interval: "all", timezone: "Asia/Kolkata" }, 3],
    [{ start: inHours(-1) }, 3],
    [{ start: inHours(-2), end: inHours(-1) }, 0],
    [{ start: inHours(1), end: inHours(2) }, 0],
  ] as const) {
    expect(await report(request), JSON.stringify(request)).toMatchObject({ clicks });
  }

  for (const [interval, length] of [["24h", 25], ["30d", 31]] as const) {
    const series = (await report({ groupBy: "timeseries", interval })) as { clicks: number }[];
    expect(series).toHaveLength(length);
    expect(series.reduce((sum, point) => sum + point.clicks, 0)).toBe(3);
  }
});

test("what we cannot honour is refused by name, and what is off is accepted", async ({ dub }) => {
  const invalid = errors.UnprocessableEntity;
  await refused(dub.links.create({ url: PAGE, tenantId: "acme" }), invalid, "tenantId");
  await refused(dub.links.create({ url: PAGE, trackConversion: true }), invalid, "trackConversion");
  await refused(dub.links.create({ url: PAGE, description: "With no proxy" }), invalid, "description");
  await refused(dub.links.create({ url: PAGE, expiresAt: "tomorrow" }), invalid, "expiresAt");
  await refused(dub.links.create({ url: PAGE, key: "_root" }), invalid, "_root");
  await refused(dub.links.get({ key: "_root" }), invalid, "_root");
  await refused(dub.links.list({ folderId: "fold_1" }), invalid, "folderId");
  await refused(dub.links.delete("ext_7"), invalid, "externalId");
  await refused(dub.analytics.retrieve({ event: "sales" }), invalid, "event=sales");
  await refused(dub.analytics.retrieve({ groupBy: "continents" }), invalid, "groupBy=continents");
  await refused(dub.analytics.retrieve({ country: "DE,FR" }), invalid, "country");
  await refused(dub.folders.list(), errors.NotFound, "folders");
  expect(await dub.links.count()).toBe(0);

  const link = { url: PAGE, key: "menu", externalId: null, rewrite: false, webhookIds: [] };
  await dub.links.create(link);
  await refused(dub.links.create(link), errors.Conflict, "key: ");
});

test("every write refuses a query parameter by name, and changes nothing", async ({ dub, server, key }) => {
  const link = await dub.links.create({ url: PAGE });
  const headers = { authorization: `Bearer ${key}` };
  const body = JSON.stringify({ url: `${PAGE}/other` });
  for (const [method, paths] of [
    ["POST", ["links", "links/bulk", "tags", "domains"]],
    ["PUT", ["links/upsert"]],
    ["PATCH", [`links/${link.id}`, "links/bulk", "tags/tag_61", "domains/b.example"]],
    ["DELETE", [`links/${link.id}`, "links/bulk", "tags/tag_61", "domains/b.example"]],
  ] as const) {
    for (const path of paths) {
      const reply = await fetch(`${server.url}/api/dub/${path}?externalId=5`, { method, body, headers });
      expect(await reply.json(), `${method} ${path}`).toEqual({
        error: { code: "unprocessable_entity", message: expect.stringContaining("externalId") },
      });
    }
  }
  expect((await dub.links.list()).result).toEqual([link]);
});

test("errors that no handler words have Dub's shape too", async ({ server, key }) => {
  await refused(client(server, "wrong").links.list(), errors.Unauthorized, "key");
  const headers = { authorization: `Bearer ${key}` };
  for (const [method, body, status] of [
    ["POST", "{", 400],
    ["PUT", "{}", 405],
    ["POST", " ".repeat(300_000), 413],
  ] as const) {
    const reply = await fetch(`${server.url}/api/dub/links`, { method, body, headers });
    expect([reply.status, reply.headers.get("content-type")]).toEqual([status, "application/json"]);
    expect(await reply.json()).toEqual({ error: { code: "bad_request", message: expect.any(String) } });
  }
});
