import { setTimeout as pause } from "node:timers/promises";
import type { BrowserContext } from "@playwright/test";

/** Collects what no page may do: log a complaint, throw, break its policy, or call another host. */
export class Watch {
  readonly faults: string[] = [];
  private readonly origins = new Set<string>();
  private readonly statuses = new Set<number>();
  private losesRequests = false;
  private missesChunks = false;

  allow(origin: string): void {
    this.origins.add(origin);
  }

  /** Declares error statuses that the test brings about, which the browser logs by itself. */
  provokes(...statuses: number[]): void {
    for (const status of statuses) this.statuses.add(status);
  }

  /** Declares that the test goes offline or aborts requests, which the browser logs by itself. */
  provokesLostRequests(): void {
    this.losesRequests = true;
  }

  /** Declares that a page's chunk is refused or lost, which the browser and the loader both log. */
  provokesMissingChunks(): void {
    this.missesChunks = true;
  }

  logged(type: string, text: string, source = ""): void {
    if (!["error", "warning", "warn", "assert"].includes(type)) return;
    if (this.losesRequests && text.startsWith("Failed to load resource: net::ERR_")) return;
    if (this.missesChunks && /\/(loader\.js|split_\w+\.wasm)$/.test(source)) return;
    const status = /^Failed to load resource: .* status of (\d+)/.exec(text)?.[1];
    if (!this.statuses.has(Number(status))) this.faults.push(`console ${type}: ${text} (${source})`);
  }

  threw(error: unknown): void {
    this.faults.push(`page error: ${error instanceof Error ? error.message : String(error)}`);
  }

  requested(url: string): void {
    const { origin, protocol } = new URL(url);
    if (protocol.startsWith("http") && !this.origins.has(origin)) this.faults.push(`request to another host: ${url}`);
  }

  /** The fixtures call it for every context that a test makes. */
  async observe(context: BrowserContext): Promise<void> {
    context.on("console", (message) => this.logged(message.type(), message.text(), message.location().url));
    context.on("weberror", (error) => this.threw(error.error()));
    context.on("request", (request) => this.requested(request.url()));
    context.on("page", (page) => page.on("crash", () => this.faults.push(`crash: ${page.url()}`)));
    await context.addInitScript(reportViolations);
  }
}

/** Runs in each page. */
export function reportViolations(): void {
  addEventListener("securitypolicyviolation", (event) => {
    console.error(`CSP violation of ${event.violatedDirective} by ${event.blockedURI}`);
  });
}

/** Closes a context's pages, once they have told what the test's last step made them log. */
export async function closePages(context: BrowserContext): Promise<void> {
  for (const page of context.pages()) {
    // A page that is being left, or has no script, never answers.
    const answered = page.evaluate(() => new Promise((done) => setTimeout(done))).catch(() => {});
    await Promise.race([answered, pause(500)]);
    await page.close();
  }
}
