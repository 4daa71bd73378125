import { EMAIL, PASSWORD } from "../support/account.ts";
import { button, field, heading, link } from "../support/dashboard.ts";
import { Emulators, PROJECT } from "../support/emulators.ts";
import { test as base, expect } from "../support/fixtures.ts";

const test = base.extend<{ emulators: Emulators }>({
  emulators: [
    async ({}, use, info) => {
      const obstacle = await Emulators.obstacle();
      if (obstacle && process.env.CI) throw new Error(obstacle);
      if (obstacle) console.warn(`\n#### NOT TESTED: the dashboard on the fleet stack.\n#### ${obstacle}`);
      info.skip(obstacle !== undefined, obstacle);
      const emulators = new Emulators();
      try {
        await emulators.start();
        await use(emulators);
      } finally {
        await emulators.stop();
      }
    },
    // A first run installs them.
    { timeout: 600_000 },
  ],
  server: async ({ emulators, deployment }, use) => {
    Object.assign(deployment.env, {
      BIGTABLE_EMULATOR_HOST: emulators.hosts.bigtable,
      PUBSUB_EMULATOR_HOST: emulators.hosts.pubsub,
      FIREBASE_AUTH_EMULATOR_HOST: emulators.hosts.firebase,
      YOURL_STORE: `bigtable://${PROJECT}/yourl-links`,
      YOURL_QUEUE: `pubsub://${PROJECT}/clicks`,
      YOURL_AUTH: `firebase://${PROJECT}`,
    });
    await deployment.run(["init"]);
    await deployment.run(["user", "add", EMAIL, "--admin"]);
    await deployment.start(["worker"]).printed(/counting clicks/);
    await use(await deployment.serve());
  },
});

test("on Bigtable, Pub/Sub and Firebase, an admin signs up, verifies, signs in and sees a click", async ({ guest, page, emulators, destination, watch }) => {
  watch.provokes(403);
  await guest.open("/app/login");
  await link(page, "Create an account").click();
  await expect(heading(page, "Create an account")).toBeVisible();
  await field(page, "Email").fill(EMAIL);
  await field(page, "Password").fill(PASSWORD);
  await button(page, "Create account").click();
  await expect(page.getByText("Check your inbox")).toBeVisible();
  await guest.signIn();
  await expect(page.getByRole("alert")).toContainText("Verify your address first");

  await guest.open(`/app/auth/action?mode=verifyEmail&oobCode=${await emulators.mailedCode(EMAIL, "VERIFY_EMAIL")}`);
  await button(page, "Verify my address").click();
  await expect(page.getByText("Your address is verified")).toBeVisible();
  await guest.signIn();
  await expect(page).toHaveTitle("Links · YouRL");
  await guest.hydrated();

  await guest.shorten(`${destination}/fleet`);
  expect(await guest.follow(guest.rows)).toBe(`${destination}/fleet`);
  await expect(link(guest.rows, "1 click")).toBeVisible();
  await guest.goTo("Analytics");
  await expect(guest.total("Clicks")).toHaveText("1");
});
