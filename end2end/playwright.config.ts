import { defineConfig } from "@playwright/test";
import { DESKTOP, PHONE, launchOptions } from "./support/browser.ts";

export default defineConfig({
  testDir: "tests",
  outputDir: "test-results",
  fullyParallel: true,
  workers: 2,
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  // Generous, because a debug build's WASM is slow to start on a busy machine.
  timeout: 120_000,
  expect: { timeout: 10_000 },
  use: { launchOptions: launchOptions(), actionTimeout: 10_000, navigationTimeout: 60_000 },
  projects: [
    { name: "desktop", use: DESKTOP },
    { name: "phone", use: PHONE, testIgnore: ["dub-api.spec.ts", "fleet.spec.ts", "firefox.spec.ts", "dialogs.spec.ts", "shlink-api.spec.ts"] },
  ],
});
