// How many calls to the store a redirect, a create and a click take. docs/internals/capacity.md builds on these.

import { setTimeout as sleep } from "node:timers/promises";

import type { Link } from "../api.ts";
import { ClickCount } from "../clicks.ts";
import { startEmulators } from "../fleet.ts";
import { createLinks } from "../links.ts";
import { type Metrics, newMetrics } from "../metrics.ts";
import type { Figure, Scenario } from "../scenario.ts";
import { whole } from "../table.ts";
import { CHROME } from "../visitors.ts";
import { Wrk } from "../wrk.ts";
import { Yourl } from "../yourl.ts";

interface Lane {
  metrics: Metrics;
  labels: string[];
}

const LINKS = 200;
// Two of the five-second cycles in which an instance does its chores.
const IDLE_SECONDS = 10;

export const calls: Scenario = async (workspace, options) => {
  const env = await startEmulators(workspace);
  const yourl = new Yourl(workspace, { env });
  await yourl.run("init");
  const metrics = await newMetrics();
  // The longest allowed, so that no entry is refreshed while cached redirects are measured.
  const server = await yourl.serve("--cache-ttl", "60s", ...metrics.options);
  const workerMetrics = env && (await newMetrics());
  const worker = workerMetrics ? await yourl.work(...workerMetrics.options) : server;
  const api = await yourl.newAccount(server);
  const clicks = new ClickCount(api, worker.pid);
  const requests: Lane[] = ["nearest", "primary"].map((lane) => ({ metrics, labels: [`lane="${lane}"`] }));
  const counting: Lane = workerMetrics ? { metrics: workerMetrics, labels: [] } : { metrics, labels: ['lane="patient"'] };

  const visit = async (code: string, expected: number) => {
    const answer = await fetch(`${server.url}/${code}`, { headers: CHROME, redirect: "manual" });
    await answer.arrayBuffer();
    if (answer.status !== expected) throw new Error(`/${code} answered ${answer.status}, not ${expected}`);
  };
  // The first request of each kind also loads what later ones share.
  for (const link of await createLinks(api, 1)) await visit(link.short_code, 302);
  await clicks.waitFor(1);
  const idle = await callsDuring([...requests, counting], () => sleep(IDLE_SECONDS * 1000));
  const idleRates = idle.calls.map((count) => count / idle.seconds);

  const count = Math.min(LINKS, options.links);
  const each = async (name: string, action: () => Promise<unknown>): Promise<Figure> => {
    const [nearest = NaN, primary = NaN] = (await callsDuring(requests, action)).calls.map((calls) => calls / count);
    return { name, value: `${nearest.toFixed(2)} nearest, ${primary.toFixed(2)} primary` };
  };
  const inTurn = (action: (index: number) => Promise<unknown>) => async () => {
    for (let index = 0; index < count; index++) await action(index);
  };
  const links: Link[] = [];
  const visitAll = inTurn((index) => visit(links[index]?.short_code ?? "", 302));
  const figures = [
    { name: "Shape", value: env ? "an instance and a worker on the emulators" : "SQLite: the emulators are missing" },
    await each("A create, one at a time", inTurn(async (index) => links.push(await api.shorten({ long_url: `https://example.com/${index + 1000}` })))),
    await each("A create, 64 at once by one user", () => createLinks(api, count)),
    await each("An uncached redirect", visitAll),
    await each("A cached redirect", visitAll),
    await each("An unknown code", inTurn((index) => visit(`absent${index}`, 404))),
  ];

  await clicks.waitFor(1 + 2 * count);
  let answered = 0;
  const burst = await callsDuring([counting], async () => {
    answered = (await new Wrk(workspace, server, { kind: "each", links }).load(options.seconds)).answered;
    await clicks.waitFor(1 + 2 * count + answered);
  });
  const forClicks = (burst.calls[0] ?? NaN) - (idleRates[2] ?? NaN) * burst.seconds;
  return [
    ...figures,
    { name: "A click, less the idle worker's calls", value: `${(forClicks / answered).toFixed(4)} (${whole(forClicks)} for ${whole(answered)} on ${count} links)` },
    { name: "A second at rest: nearest, primary, counting", value: idleRates.map((rate) => rate.toFixed(1)).join(", ") },
  ];
};

async function callsDuring(lanes: Lane[], action: () => Promise<unknown>): Promise<{ calls: number[]; seconds: number }> {
  const read = () =>
    Promise.all(lanes.map(async ({ metrics, labels }) => (await metrics.read())("store_call_duration_seconds_count", ...labels)));
  const [before, began] = [await read(), performance.now()];
  await action();
  const calls = (await read()).map((after, lane) => after - (before[lane] ?? NaN));
  return { calls, seconds: (performance.now() - began) / 1000 };
}
