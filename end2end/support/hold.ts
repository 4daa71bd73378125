import type { Page, Route } from "@playwright/test";

/** Holds back the requests that match until the function that it returns is called. */
export async function hold(page: Page, pattern: string, then = (route: Route) => route.continue()): Promise<() => void> {
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route(pattern, (route) => released.then(() => then(route)));
  return release;
}
