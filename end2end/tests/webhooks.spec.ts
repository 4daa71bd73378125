// Webhooks from the real binary, verified by the Standard Webhooks library.

import { Webhook } from "standardwebhooks";
import type { Api } from "../support/api.ts";
import { button, field, link } from "../support/dashboard.ts";
import { ACME, expect, test as base } from "../support/fixtures.ts";
import { REACH_LOOPBACK, Receiver, type Received } from "../support/receiver.ts";

const test = base.extend<{ receiver: Receiver }>({
  receiver: async ({}, use) => {
    const receiver = await Receiver.start();
    await use(receiver);
    receiver.stop();
  },
});
test.use({ serveOptions: REACH_LOOPBACK });

interface Event {
  type: string;
  data: { short_code?: string; clicks?: object[] };
}

const verify = (secret: string, { body, headers }: Received) => new Webhook(secret).verify(body, headers) as Event;

async function add(api: Api, url: string, events: string[]) {
  const reply = await api.send("POST", "webhooks", { url, events });
  expect(reply.status).toBe(201);
  return (await reply.json()) as { id: string; secret: string };
}

test.describe("by REST", () => {
  test.skip(({ isMobile }) => isMobile, "no page is involved");

  test("requests verify, under both secrets after a rotation, and a silent receiver delays no other", async ({ api, receiver }) => {
    await add(api, receiver.url("/silent"), ["link.created", "link.clicked"]);
    const { id, secret } = await add(api, receiver.url(), ["link.created", "link.clicked"]);
    const answered = () => receiver.requests.filter(({ path }) => path === "/");
    await api.shorten("menu", { title: "Crème “brûlée”" });
    await api.visit("menu");
    await expect.poll(() => answered().map((it) => verify(secret, it).type)).toEqual(["link.created", "link.clicked"]);
    expect(receiver.requests.filter(({ path }) => path === "/silent"), "it is still waiting for its first answer").toHaveLength(1);
    expect((await api.link("menu")).click_count).toBe(1);
    expect(() => verify(secret, { ...answered()[0]!, body: "{}" })).toThrow();

    const rotated = (await (await api.send("POST", `webhooks/${id}/secret`)).json()) as { secret: string };
    expect(rotated.secret).not.toBe(secret);
    expect(await (await api.send("POST", `webhooks/${id}/test`)).json()).toMatchObject({ status: 200, error: null });
    for (const key of [secret, rotated.secret]) expect(verify(key, answered()[2]!).type).toBe("webhook.test");
    expect(await (await api.send("GET", "webhooks")).text()).not.toContain("whsec_");
  });

  test("what happens during an outage and before a kill is all delivered, and a repeat is the same", async ({ api, receiver, server }) => {
    const { secret } = await add(api, receiver.url(), ["link.created", "link.clicked"]);
    receiver.status = 503;
    for (const alias of ["one", "two"]) await api.shorten(alias);
    await expect.poll(() => receiver.requests.length).toBeGreaterThan(0);
    for (let visit = 0; visit < 30; visit++) await api.visit("one");
    await server.crashAndRestart();
    const refused = receiver.requests.splice(0);
    receiver.status = 200;

    const told = () => {
      const events = [...new Map(receiver.requests.map((it) => [it.headers["webhook-id"], verify(secret, it)])).values()];
      return { links: events.flatMap(({ data }) => data.short_code ?? []).sort(), clicks: events.flatMap(({ data }) => data.clicks ?? []).length };
    };
    await expect.poll(told, { timeout: 60_000 }).toEqual({ links: ["one", "two"], clicks: 30 });
    for (const { headers, body } of refused) {
      expect(receiver.requests.find((it) => it.headers["webhook-id"] === headers["webhook-id"])?.body).toBe(body);
    }
  });
});

test("an owner adds a webhook, tests it, resends a delivery, and deletes it", async ({ app, api, page, receiver, watch }) => {
  watch.provokes(422);
  await app.open("/app/settings");
  await link(page, "Manage webhooks").click();
  await button(page, "Add a webhook").click();
  await app.send("Add a webhook", { URL: "http://127.0.0.2/" });
  await expect(app.dialog).toContainText("--webhook-networks");
  await app.dialog.getByRole("checkbox", { name: "A link is created" }).uncheck();
  await app.send("Add a webhook", { URL: receiver.url() });
  await expect(app.dialog).toContainText("Choose at least one event.");
  await app.dialog.getByRole("checkbox", { name: "A link is deleted" }).check();
  await app.send("Add a webhook");
  await expect(app.outcome).toContainText("whsec_");
  const secret = /whsec_[\w+/]+=/.exec((await app.outcome.textContent()) ?? "")?.[0] ?? "";

  await app.choose(receiver.host, "Send test");
  receiver.status = 404;
  await app.send("Send test");
  await expect(app.dialog).toContainText("The test was not delivered. It answered 404.");
  receiver.status = 200;
  await app.send("Send test");
  await app.expectToast("The test was delivered");
  await expect(app.outcome).toContainText(secret);
  receiver.status = 500;
  await api.shorten("menu");
  await api.delete("menu");
  await expect.poll(() => receiver.requests.slice(1, 3).map((it) => verify(secret, it).type)).toEqual(["webhook.test", "link.deleted"]);

  await link(page, receiver.host).click();
  await app.hydrated();
  await expect(app.entry("link.deleted: menu")).toContainText("It answered 500.");
  receiver.status = 200;
  await app.choose("link.deleted: menu", "Resend");
  await expect(app.entry("link.deleted: menu")).toContainText("Delivered");

  await link(page, "All webhooks").click();
  await app.choose(receiver.host, "Edit");
  await expect(app.dialog.getByRole("checkbox", { checked: true })).toHaveAccessibleName(/A link is deleted/);
  await field(app.dialog, "Only links with this tag (optional)").fill("print");
  // Another tab's change, which this form has not seen, must stay.
  const { webhooks } = (await (await api.send("GET", "webhooks")).json()) as { webhooks: { id: string }[] };
  await api.send("PATCH", `webhooks/${webhooks[0]?.id}`, { events: ["link.broken"] });
  await app.send("Save");
  await expect(app.entry(receiver.host)).toContainText("link.broken, of links tagged “print”");
  await app.choose(receiver.host, "Delete");
  await app.send("Delete");
  await expect(app.entries).toHaveCount(0);
  expect(await (await api.send("GET", "webhooks")).json()).toEqual({ webhooks: [] });
});

test("an editor is not offered webhooks", async ({ app, acme, colleague }) => {
  void acme;
  await app.open(`${ACME}/settings`);
  await expect(app.section("Webhooks")).toBeVisible();
  const editor = await colleague("lin@example.com", "editor");
  await editor.open(`${ACME}/settings`);
  await expect(editor.section("Quota")).toBeVisible();
  await expect(editor.section("Webhooks")).toBeHidden();
});
