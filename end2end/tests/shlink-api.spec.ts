import { ShlinkApiClient } from "@shlinkio/shlink-js-sdk";
import {
  ErrorType,
  type ShlinkApiClient as Shlink,
  type ShlinkRedirectCondition,
  type ShlinkShortUrlsListParams,
} from "@shlinkio/shlink-js-sdk/api-contract";
import { FetchHttpClient } from "@shlinkio/shlink-js-sdk/fetch";
import { EMAIL, PASSWORD } from "../support/account.ts";
import { ADMIN } from "../support/admin.ts";
import { PHONE } from "../support/browser.ts";
import type { Server } from "../support/deployment.ts";
import { expect, test as base } from "../support/fixtures.ts";

const PAGE = "https://example.com/page";
const MENU = { shortCode: "menu" };
const FUTURE = "2099-01-01T00:00:00+00:00";

const test = base.extend<{ key: string; shlink: Shlink }>({
  key: async ({ api, deployment }, use) => {
    // Asked for only because it adds the user.
    void api;
    await use(await deployment.run(["key", "create", EMAIL]));
  },
  shlink: async ({ server, key }, use) => use(client(server, key)),
});

/** Typed by the SDK's contract, since the class's own declarations do not resolve. */
function client(server: Server, apiKey: string): Shlink {
  return new ShlinkApiClient(new FetchHttpClient(), { baseUrl: `${server.url}/api/shlink`, apiKey });
}

async function refused(call: Promise<unknown>, type: string, more: Record<string, unknown> = {}): Promise<void> {
  await expect(call).rejects.toMatchObject({ type, ...more });
}

function invalid(call: Promise<unknown>, element: string): Promise<void> {
  return refused(call, ErrorType.INVALID_ARGUMENT, { status: 400, invalidElements: [element] });
}

function condition(type: ShlinkRedirectCondition["type"], matchValue: string | null, matchKey: string | null = null) {
  return { type, matchKey, matchValue };
}

test("a short URL is created, found again, edited and deleted", async ({ shlink, api, server }) => {
  const wanted = { longUrl: PAGE, customSlug: "menu/lunch", title: "Lunch", tags: ["food"], validUntil: FUTURE };
  const made = await shlink.createShortUrl({ ...wanted, maxVisits: 5 });
  expect(made).toMatchObject({
    shortCode: "menu/lunch",
    shortUrl: `${server.url}/menu/lunch`,
    domain: null,
    forwardQuery: true,
    meta: { validSince: null, validUntil: FUTURE, maxVisits: 5 },
    visitsSummary: { total: 0, nonBots: 0, bots: 0 },
  });
  expect(await api.link("menu/lunch")).toMatchObject({ long_url: PAGE, title: "Lunch", tags: ["food"], max_clicks: 5 });
  expect(await shlink.getShortUrl(made)).toEqual(made);
  await refused(shlink.createShortUrl(wanted), ErrorType.INVALID_SLUG, { status: 400, customSlug: "menu/lunch" });

  const edit = { title: null, maxVisits: null, validUntil: FUTURE, crawlable: made.crawlable, forwardQuery: false };
  expect(await shlink.updateShortUrl(made, edit)).toMatchObject({
    title: null,
    tags: ["food"],
    forwardQuery: false,
    meta: { validUntil: FUTURE, maxVisits: null },
  });
  await invalid(shlink.updateShortUrl(made, { crawlable: false }), "crawlable");
  const detail = expect.stringContaining("`longUrl`");
  await refused(shlink.updateShortUrl(made, { longUrl: "" }), ErrorType.INVALID_ARGUMENT, { detail });
  expect((await shlink.getShortUrlVisits(made)).data).toEqual([]);
  await shlink.deleteShortUrl(made);
  expect(await api.visit("menu/lunch")).toBe(410);
  await refused(shlink.getShortUrl(made), ErrorType.INVALID_SHORTCODE, { status: 404, shortCode: "menu/lunch" });

  const first = await shlink.createShortUrl({ longUrl: PAGE });
  expect((await shlink.createShortUrl({ longUrl: PAGE, findIfExists: true })).shortCode).toBe(first.shortCode);
  await api.trash(first.shortCode);
  await refused(shlink.updateShortUrl(first, { title: "New" }), ErrorType.INVALID_SHORTCODE);
});

test("what cannot be honoured is refused by name, and makes nothing", async ({ shlink, api }) => {
  await invalid(shlink.createShortUrl({ longUrl: "javascript:alert(1)" }), "longUrl");
  const faults = { pathPrefix: "a/", shortCodeLength: 4, domain: "b.example", validSince: "soon", colour: "red" };
  for (const [name, value] of Object.entries(faults))
    await invalid(shlink.createShortUrl({ longUrl: PAGE, [name]: value }), name);
  await invalid(shlink.createShortUrl({ longUrl: PAGE, validUntil: "2001-01-01T00:00:00Z" }), "validUntil");
  await invalid(shlink.listShortUrls({ apiKeyName: "mine" }), "apiKeyName");
  await invalid(shlink.listShortUrls({ page: "0" }), "page");
  await invalid(shlink.listShortUrls({ page: "10001" }), "page");
  expect(await api.links()).toEqual([]);
});

test("the list is paged, filtered and ordered", async ({ shlink, api }) => {
  await api.shorten("cherry", { tags: ["red", "small"] });
  await api.shorten("apple", { tags: ["red"], title: "Pie" });
  await shlink.createShortUrl({ longUrl: PAGE, customSlug: "berry", tags: ["small"], maxVisits: 1 });
  await api.shorten("rotten", { tags: ["red"] });
  await api.trash("rotten");
  await api.visit("berry");
  const codes = async (params: ShlinkShortUrlsListParams) =>
    (await shlink.listShortUrls(params)).data.map((link) => link.shortCode).join(" ");

  expect(await shlink.listShortUrls({ itemsPerPage: 2, page: "2" })).toMatchObject({
    data: [{ shortCode: "cherry" }],
    pagination: { currentPage: 2, pagesCount: 2, totalItems: 3, itemsInCurrentPage: 1 },
  });
  expect(await codes({ itemsPerPage: -1 })).toBe("berry apple cherry");
  expect(await codes({ orderBy: { field: "dateCreated", dir: "ASC" } })).toBe("cherry apple berry");
  expect(await codes({ orderBy: { field: "shortCode", dir: "DESC" } })).toBe("cherry berry apple");
  expect(await codes({ searchTerm: "pie" })).toBe("apple");
  expect(await codes({ tags: ["RED", "unknown"] })).toBe("apple cherry");
  expect(await codes({ tags: ["red", "small"], tagsMode: "all" })).toBe("cherry");
  expect(await codes({ excludeTags: ["red"], domain: "DEFAULT" })).toBe("berry");
  expect(await codes({ startDate: FUTURE })).toBe("");
  await expect.poll(() => codes({ excludeMaxVisitsReached: true })).toBe("apple cherry");
});

test("redirect rules steer visitors, and ours survive being read and saved", async ({ shlink, api, server }) => {
  await api.shorten("menu");
  const conditions = [condition("device", "android"), condition("query-param", "1", "app")];
  expect(await shlink.setShortUrlRedirectRules(MENU, { redirectRules: [{ longUrl: PAGE, conditions }] })).toEqual({
    defaultLongUrl: "https://example.com/menu",
    redirectRules: [{ longUrl: PAGE, priority: 1, conditions }],
  });
  const target = async (query: string) => {
    const headers = { "user-agent": PHONE.userAgent };
    return (await fetch(`${server.url}/menu${query}`, { redirect: "manual", headers })).headers.get("location");
  };
  expect([await target("?app=1"), await target("")]).toEqual([PAGE, "https://example.com/menu"]);

  const rules = [
    { long_url: PAGE, device: ["mobile"], os: ["ios", "other"], country: ["DE", "AT"], query: { name: "a" } },
    { long_url: PAGE, device: ["desktop", "mobile", "tablet"], language: ["pt-BR"], ends_at: "2099-01-01T00:00:00Z" },
  ];
  expect((await api.send("PATCH", "links/menu", { rules })).status).toBe(200);
  const { redirectRules } = await shlink.getShortUrlRedirectRules(MENU);
  await shlink.setShortUrlRedirectRules(MENU, { redirectRules: [] });
  expect(await shlink.getShortUrl(MENU)).toMatchObject({ hasRedirectRules: false });
  await shlink.setShortUrlRedirectRules(MENU, { redirectRules });
  expect(await api.link("menu")).toMatchObject({ rules });

  const twice = [condition("language", "de"), condition("language", "fr")];
  for (const conditions of [[condition("ip-address", "192.0.2.1")], twice, []]) {
    const redirectRules = [{ longUrl: PAGE, conditions }];
    await invalid(shlink.setShortUrlRedirectRules(MENU, { redirectRules }), "redirectRules");
  }
});

test("tags are listed, renamed and deleted", async ({ shlink, api }) => {
  await api.shorten("menu", { tags: ["food", "print"] });
  await api.shorten("wine", { tags: ["food"] });
  expect((await shlink.tagsStats()).data).toMatchObject([
    { tag: "food", shortUrlsCount: 2 },
    { tag: "print", shortUrlsCount: 1 },
  ]);
  await refused(shlink.editTag({ oldName: "food", newName: "print" }), ErrorType.TAG_CONFLICT, { status: 409 });
  await refused(shlink.editTag({ oldName: "none", newName: "new" }), ErrorType.TAG_NOT_FOUND, { tag: "none" });
  await shlink.editTag({ oldName: "food", newName: "dining" });
  await shlink.deleteTags(["print", "none"]);
  expect((await shlink.listTags()).data).toEqual(["dining"]);
  expect((await api.link("menu")).tags).toEqual(["dining"]);
});

test("domains are listed for all, and only an admin sets their redirects", async ({ shlink, deployment, server }) => {
  await deployment.run(["user", "add", ADMIN, "--admin", "--password-stdin"], PASSWORD);
  await deployment.run(["domain", "add", "b.example", "--root-url", PAGE]);
  const admin = client(server, await deployment.run(["key", "create", ADMIN]));
  const change = { domain: "b.example", regular404Redirect: `${PAGE}/404` };
  await expect(shlink.editDomainRedirects(change)).rejects.toMatchObject({ status: 403 });
  await invalid(admin.editDomainRedirects({ ...change, invalidShortUrlRedirect: PAGE }), "regular404Redirect");
  await refused(admin.editDomainRedirects({ domain: "c.example" }), ErrorType.DOMAIN_NOT_FOUND);
  const redirects = await admin.editDomainRedirects(change);
  expect(redirects).toMatchObject({ baseUrlRedirect: PAGE, invalidShortUrlRedirect: `${PAGE}/404` });
  expect((await shlink.listDomains()).data).toMatchObject([
    { domain: new URL(server.url).host, isDefault: true },
    { domain: "b.example", isDefault: false, redirects },
  ]);

  const made = await shlink.createShortUrl({ longUrl: PAGE, customSlug: "menu", domain: "b.example" });
  expect(await shlink.getShortUrl(made)).toMatchObject({ domain: "b.example" });
  await refused(shlink.getShortUrl(MENU), ErrorType.INVALID_SHORTCODE);
});

test("visits come newest first, in pages, without those of the trash", async ({ shlink, api }) => {
  await api.shorten("menu", { tags: ["food"] });
  await api.shorten("wine");
  await api.shorten("old");
  const clicks: [string, Record<string, string>][] = [
    ["old", {}],
    ["menu", { referer: "https://first.example/path" }],
    ["wine", { referer: "https://second.example/" }],
    ["menu", { referer: "https://third.example/", "user-agent": "Googlebot/2.1" }],
    ["menu", { referer: "https://fourth.example/", "user-agent": PHONE.userAgent }],
  ];
  for (const [code, headers] of clicks) {
    await api.visit(code, headers);
    // Clicks of one millisecond have no order.
    const sent = Date.now();
    await expect.poll(() => Date.now(), { intervals: [1] }).toBeGreaterThan(sent + 1);
  }
  await expect.poll(async () => (await shlink.getNonOrphanVisits()).pagination.totalItems).toBe(5);
  await api.trash("old");
  await expect
    .poll(async () => (await shlink.getVisitsOverview()).nonOrphanVisits)
    .toEqual({ total: 4, nonBots: 3, bots: 1 });
  const sites = ({ data }: { data: { referer: string }[] }) =>
    data.map(({ referer }) => /\/\/(\w+)/.exec(referer)?.[1]).join(" ");

  expect(sites(await shlink.getNonOrphanVisits())).toBe("fourth third second first");
  const page = await shlink.getNonOrphanVisits({ itemsPerPage: 3, page: 2 });
  expect([sites(page), page.pagination.pagesCount]).toEqual(["first", 2]);
  expect(sites(await shlink.getTagVisits("food", { excludeBots: true }))).toBe("fourth first");
  expect(sites(await shlink.getDomainVisits("DEFAULT", { itemsPerPage: 1, page: 3 }))).toBe("second");
  expect(sites(await shlink.getNonOrphanVisits({ startDate: FUTURE }))).toBe("");
  expect(sites(await shlink.getNonOrphanVisits({ endDate: "2001-01-01T00:00:00Z" }))).toBe("");

  const [phone, bot, desktop] = (await shlink.getShortUrlVisits(MENU)).data;
  expect(phone?.userAgent).toMatch(/Android.* Chrome\/\S+ Mobile Safari/);
  expect(desktop?.userAgent).toMatch(/Windows NT.* Chrome\/\S+ Safari/);
  expect([bot?.potentialBot, desktop?.potentialBot]).toEqual([true, false]);
  const second = { startDate: phone?.date, endDate: phone?.date, itemsPerPage: 1 };
  expect(sites(await shlink.getShortUrlVisits(MENU, second))).toBe("fourth");
  expect((await shlink.getShortUrl(MENU)).visitsSummary).toEqual({ total: 3, nonBots: 2, bots: 1 });
  expect((await shlink.tagsStats()).data).toMatchObject([{ visitsSummary: { total: 3, nonBots: 2, bots: 1 } }]);

  expect((await shlink.getOrphanVisits({ type: "base_url" })).data).toEqual([]);
  expect(await shlink.deleteOrphanVisits()).toEqual({ deletedVisits: 0 });
  await expect(shlink.deleteShortUrlVisits(MENU)).rejects.toMatchObject({ status: 403 });
  await refused(shlink.getTagVisits("none"), ErrorType.TAG_NOT_FOUND);
  await refused(shlink.getDomainVisits("c.example"), ErrorType.DOMAIN_NOT_FOUND);
});

test("a tag with a slash has its visits", async ({ shlink, api }) => {
  await api.shorten("menu", { tags: ["a/b"] });
  await api.visit("menu");
  await expect.poll(async () => (await shlink.getTagVisits("a/b")).data).toHaveLength(1);
  await refused(shlink.getTagVisits("a/c"), ErrorType.TAG_NOT_FOUND, { tag: "a/c" });
});

test("every error is in Shlink's form, and a page on another site can read it", async ({ shlink, server, key }) => {
  expect(await client(server, "").health()).toMatchObject({ status: "pass", version: "4.1.1" });
  await refused(shlink.mercureInfo(), ErrorType.MERCURE_NOT_CONFIGURED, { status: 501 });
  await refused(client(server, "").listTags(), ErrorType.INVALID_AUTHORIZATION, { status: 401 });
  await refused(client(server, "yourl_unknown").listTags(), ErrorType.INVALID_API_KEY, { status: 401 });

  const [root, origin] = [`${server.url}/api/shlink/rest/v3`, "https://app.example"];
  const cases = [
    ["GET", "nothing", undefined, 404, "not-found"],
    ["PUT", "short-urls", undefined, 405, "method-not-allowed"],
    ["POST", "short-urls", "{", 400, "malformed-request-body"],
    ["POST", "short-urls", " ".repeat(300_000), 413, "payload-too-large"],
  ] as const;
  for (const [method, path, body, status, kind] of cases) {
    const reply = await fetch(`${root}/${path}`, { method, body, headers: { "x-api-key": key, origin } });
    expect([reply.status, reply.headers.get("access-control-allow-origin")]).toEqual([status, "*"]);
    expect(await reply.json()).toMatchObject({ status, type: `https://shlink.io/api/error/${kind}` });
  }
  const asked = { "access-control-request-method": "PATCH", "access-control-request-headers": "x-api-key" };
  const preflight = await fetch(`${root}/short-urls/menu`, { method: "OPTIONS", headers: { origin, ...asked } });
  expect(preflight.headers.get("access-control-allow-headers")).toContain("x-api-key");
  expect(preflight.headers.get("access-control-allow-credentials")).toBeNull();
});
