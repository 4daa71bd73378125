import { EMAIL, PASSWORD, startSession } from "../support/account.ts";
import { button, field, heading, link, type Dashboard } from "../support/dashboard.ts";
import { ACME, expect, test as base } from "../support/fixtures.ts";
import { Mailpit, type Security } from "../support/mailpit.ts";

const [BO, CY] = ["bo@example.com", "cy@example.com"];

const test = base.extend<{ security: Security; mailpit: Mailpit }>({
  security: ["plain", { option: true }],
  mailpit: [
    async ({ security }, use, info) => {
      const obstacle = await Mailpit.obstacle();
      if (obstacle && process.env.CI) throw new Error(obstacle);
      if (obstacle) console.warn(`\n#### NOT TESTED: mail.\n#### ${obstacle}`);
      info.skip(obstacle !== undefined, obstacle);
      const mailpit = await Mailpit.create(security);
      try {
        await mailpit.start();
        await use(mailpit);
      } finally {
        await mailpit.stop();
      }
    },
    // A first run installs it.
    { timeout: 600_000 },
  ],
  server: async ({ deployment, mailpit }, use) => {
    Object.assign(deployment.env, mailpit.env);
    await use(await deployment.serve("--smtp", mailpit.url, "--mail-from", "YouRL <links@example.com>", "--owners-invite-new-users"));
  },
});

/** Returns all that the answer shows. */
async function askForReset(guest: Dashboard, email: string): Promise<string[]> {
  const { page } = guest;
  await guest.open("/app/login");
  await link(page, "Forgot your password?").click();
  await expect(heading(page, "Reset your password")).toBeVisible();
  await field(page, "Email").fill(email);
  const [reply] = await Promise.all([page.waitForResponse("**/api/fn/request_reset"), button(page, "Send the link").click()]);
  await expect(page.getByText("If that address has an account")).toBeVisible();
  // This notice comes by a request of its own, and the page is whole only once it has.
  await expect(page.getByText("This server has no admin yet")).toBeVisible();
  return [String(reply.status()), await reply.text(), page.url(), await page.getByRole("main").innerText()];
}

test("each invitation is mailed to its own address, and the owner sees no link", async ({ acme, colleague, guest, page, mailpit }) => {
  await acme.shorten("plan");
  const [owner, bo] = [await colleague("owner@example.com", "owner"), await colleague(BO)];
  await owner.open(`${ACME}/members`);
  await owner.invite(`${BO}, ${CY}`);
  await owner.expectToast("2 invitations are on their way.");
  expect(await owner.page.content()).not.toContain("token=");

  const mail = await mailpit.mailTo(BO);
  expect(mail.headers).toMatchObject({ from: expect.stringContaining("<links@example.com>"), to: BO });
  expect(mail.text).toMatch(/owner@example.com has invited you to the workspace “Acme” on .*, as an editor/);
  await bo.open(mail.link);
  await button(bo.page, "Join the workspace").click();
  await bo.expectCodes(["plan"]);

  await guest.open((await mailpit.mailTo(CY)).link);
  await field(page, "Password").fill(PASSWORD);
  await button(page, "Create account").click();
  await guest.expectCodes(["plan"]);
  expect(await mailpit.count()).toBe(2);
});

test("a mailed link resets a password once, and an unknown address gets the same answer and no mail", async ({ api, guest, page, mailpit, request, server }) => {
  await api.shorten("mine");
  expect(await askForReset(guest, "nobody@example.com")).toEqual(await askForReset(guest, EMAIL));
  const reset = (await mailpit.mailTo(EMAIL)).link;
  await startSession(request, server.url);

  await guest.open(reset);
  await field(page, "New password").fill("a newer password");
  await button(page, "Change password").click();
  await guest.expectCodes(["mine"]);
  expect((await request.get("/api/v1/me")).status(), "an earlier session").toBe(401);
  await startSession(request, server.url, EMAIL, "a newer password");
  await guest.open(reset);
  await expect(page.getByRole("alert")).toContainText("has been used");
  expect(await mailpit.count()).toBe(1);
});

for (const security of ["starttls", "tls"] as const) {
  test.describe(`over ${security.toUpperCase()}`, () => {
    test.use({ security });

    test("mail is sent with a password, but only to a server whose certificate is trusted", async ({ api, guest, deployment, mailpit, server }) => {
      void api;
      delete deployment.env.SSL_CERT_FILE;
      await server.crashAndRestart();
      await askForReset(guest, EMAIL);
      await expect.poll(() => deployment.log).toMatch(/cannot send a mail.*certificate/i);
      expect(await mailpit.count()).toBe(0);

      Object.assign(deployment.env, mailpit.env);
      await server.crashAndRestart();
      expect((await mailpit.mailTo(EMAIL, 1, 30_000)).subject).toContain("Reset your password");
      expect(deployment.log).not.toContain("yourl:secret");
    });
  });
}

test("mail waits for a mail server that is down, and a revoked invitation is not sent", async ({ app, acme, deployment, mailpit }) => {
  void acme;
  await mailpit.stop();
  await app.open(`${ACME}/members`);
  await app.invite(`${CY}, ${BO}`);
  await app.expectToast("2 invitations are on their way.");
  await expect.poll(() => deployment.log).toContain("cannot send a mail, and will try again");
  await app.choose(CY, "Revoke");
  await app.send("Revoke");
  await app.expectToast("Invitation revoked");

  await mailpit.start();
  await app.open((await mailpit.mailTo(BO, 1, 60_000)).link);
  await expect(app.page.getByText("Join Acme as an editor.")).toBeVisible();
  expect(await mailpit.count()).toBe(1);
});

test("whatever users type stays text in a mail, and out of its headers", async ({ app, acme, page, deployment, mailpit, server }) => {
  const text = `<b>"Zoë"</b> =?utf-8?q?x?= =0D=0A`;
  const headers = { origin: server.url };
  void acme;
  await deployment.run(["user", "set", EMAIL, "--name", text]);
  // No field of the form takes a line break.
  const rename = (name: string) => page.request.post("/api/fn/administer", { headers, form: { verb: "own-rename", subject: "acme", "values[name]": name } });
  await expect(await rename(text)).toBeOK();
  expect((await rename(`Acme\r\nBcc: ${CY}`)).status()).toBe(422);
  await app.open(`${ACME}/members`);
  await app.invite(BO);

  const mail = await mailpit.mailTo(BO);
  expect(mail.headers["content-type"]).toMatch(/^text\/plain/);
  expect(JSON.stringify(mail.headers) + mail.subject).not.toMatch(/Zo[ë=]|<b>|utf-8\?/i);
  expect(mail.text).toContain(`the workspace “${text}”`);
  expect(mail.link).toContain(`${server.url}/app/invite?token=`);
  expect(await mailpit.count()).toBe(1);
});
