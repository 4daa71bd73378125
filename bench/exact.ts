// An exact number of visits, which wrk cannot make: it runs for a time, and leaves requests in flight.

import { Agent, get, type IncomingMessage } from "node:http";
import { finished } from "node:stream/promises";

import type { ClickCount } from "./clicks.ts";
import type { Server } from "./server.ts";
import { untilIdle } from "./usage.ts";
import type { Visitor } from "./visitors.ts";
import { CONNECTIONS } from "./wrk.ts";

export interface Visit {
  code: string;
  visitor: Visitor;
}

const TIMEOUT_MS = 30_000;

/** Lasts until they are counted. Fails unless each got a 302, and is counted once as a person's click. */
export async function visitExactly(server: Server, clicks: ClickCount, visits: Visit[]): Promise<void> {
  const before = await clicks.read();
  await visitAll(server, visits);
  await clicks.waitFor(before + visits.length);
  await untilIdle(server.pid);
  const counted = (await clicks.read()) - before;
  if (counted !== visits.length) throw new Error(`${counted} clicks were counted for ${visits.length} redirects`);
}

/** Fails unless each got a 302. */
export async function visitAll(server: Server, visits: Visit[]): Promise<void> {
  const agent = new Agent({ keepAlive: true });
  const left = visits.values();
  const client = async () => {
    for (const { code, visitor } of left) {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        const call = get(`${server.url}/${code}`, { agent, headers: visitor }, resolve).on("error", reject);
        call.setTimeout(TIMEOUT_MS, () => call.destroy(new Error(`/${code} timed out`)));
      });
      await finished(response.resume());
      if (response.statusCode !== 302) throw new Error(`/${code} answered ${response.statusCode}`);
    }
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, client)).finally(() => agent.destroy());
}
