// Kills one of three Cassandra nodes under load and starts it again, then checks all that was acknowledged.

import { setTimeout as sleep } from "node:timers/promises";

import { alongside, type Chore } from "../alongside.ts";
import { daysAgo } from "../api.ts";
import { type Caller, Ledger } from "../ledger.ts";
import { newMetrics } from "../metrics.ts";
import { sum } from "../samples.ts";
import type { Figure, Scenario } from "../scenario.ts";
import { freePort, type Server } from "../server.ts";
import { whole } from "../table.ts";
import { startTestServer } from "../test-server.ts";
import { until } from "../timing.ts";
import { Yourl } from "../yourl.ts";

interface Phase {
  name: string;
  began: number;
  ended: number;
}

const OWNERS = ["ann@example.com", "bob@example.com"];
const PHASE_MS = 20_000;
/** After each of a client's requests. Three nodes on two cores need room for their gossip. */
const PAUSE_MS = { create: 100, race: 100, visit: 20 };

export const cassandraFailover: Scenario = async (workspace) => {
  const port = String(await freePort());
  const startNode = (node: string) => {
    console.error(`Starting node ${node}`);
    const settings = { hasChildren: true, env: { YOURL_SERVER_DATA: workspace.folder(`node-${node}`) } };
    return startTestServer(workspace, ["cassandra", port, "node", node], settings);
  };
  const nodes = [await startNode("1"), await startNode("2"), await startNode("3")] as const;
  const env = { YOURL_STORE: `cassandra://${nodes.map(({ url }) => new URL(url).host).join()}/yourl` };
  const yourl = new Yourl(workspace, { env });
  await yourl.run("init");
  for (const owner of OWNERS) await yourl.run("user", "add", owner, "--admin");

  // Each counts its own journal. With no cache, every redirect depends on the cluster.
  const start = async (name: string) => {
    const metrics = await newMetrics();
    const server = await new Yourl(workspace, { env, dataDir: workspace.folder(name) }).serve("--cache-ttl", "0s", ...metrics.options);
    const callers = await Promise.all(OWNERS.map(async (owner) => ({ owner, api: await yourl.clientFor(server, owner) })));
    return { server, metrics, callers };
  };
  const instances = [await start("first"), await start("second")] as const;
  const [ledger, from] = [new Ledger(), daysAgo(0)];
  const rivals = (turn: number) => instances.flatMap(({ callers }, index) => callers[(turn + index) % callers.length] ?? []);
  const clients = instances.flatMap(({ server, callers }): Chore[] => [
    ...callers.map((caller): Chore => [PAUSE_MS.create, () => ledger.create(caller)]),
    [PAUSE_MS.race, () => ledger.race(rivals(ledger.races.run))],
    [PAUSE_MS.visit, () => ledger.visitAny(server)],
  ]);

  const phases: Phase[] = [];
  const phase = async (name: string, action: () => Promise<unknown>) => {
    console.error(name);
    const began = performance.now();
    await action();
    phases.push({ name, began, ended: performance.now() });
  };
  // After a client's failure, no node must be started behind the clean-up.
  const over = new AbortController();
  const wait = () => sleep(PHASE_MS, undefined, { signal: over.signal });
  const script = async () => {
    await phase("With three nodes", () => wait());
    process.kill(-nodes[1].pid, "SIGKILL");
    await phase("With one killed", () => Promise.all([nodes[1].ended, wait()]));
    await phase("While it starts", () => startNode("2"));
    await phase("With three again", () => wait());
  };
  await alongside(script(), ...clients).finally(() => over.abort());
  const figures = [...phases.map((it) => describePhase(it, ledger)), ...describeLoad(ledger, phases)];

  console.error("Checking");
  const [{ server, callers }] = instances;
  await checkRedirects(ledger, server);
  const listed = await checkLists(ledger, callers);
  const lag = async () => sum(await Promise.all(instances.map(async ({ metrics }) => (await metrics.read())("queue_lag_seconds"))));
  const count = async () => sum(await Promise.all(callers.map(async ({ api }) => (await api.accountStats({ from })).clicks)));
  const answered = ledger.times.redirects.length;
  // The lag leaves out clicks that no round has taken up yet, so by itself it can be 0 too soon.
  await until(`counting ${answered} clicks`, async () => (await count()) >= answered && (await lag()) === 0);
  const counted = await count();
  if (counted !== answered) throw new Error(`${counted} clicks were counted for ${answered} redirects`);
  return [
    ...figures,
    { name: "Acknowledged links, each redirecting and listed", value: whole(ledger.links.size) },
    { name: "  further links, whose create got a 503", value: whole(listed - ledger.links.size) },
    { name: "Aliases raced for / won, each by one owner", value: `${whole(ledger.races.run)} / ${whole(ledger.races.won)}` },
    { name: "Clicks counted / answered", value: `${whole(counted)} / ${whole(answered)}` },
  ];
};

/** Fails if the service stood still, since there would then be nothing to lose. */
function describePhase({ name, began, ended }: Phase, { times }: Ledger): Figure {
  const within = (times: number[]) => times.filter((time) => time >= began && time < ended).length;
  const [creates, redirects] = [within(times.creates), within(times.redirects)];
  const value = `${whole(creates)} creates and ${whole(redirects)} redirects in ${whole((ended - began) / 1000)} s`;
  if (creates === 0 || redirects === 0) throw new Error(`${name}: ${value}`);
  return { name, value };
}

function describeLoad({ times, unavailable }: Ledger, phases: Phase[]): Figure[] {
  const longestPause = (times: number[]) => {
    const ends = [...times.slice(1), phases.at(-1)?.ended ?? NaN];
    return whole(times.reduce((longest, time, index) => Math.max(longest, (ends[index] ?? time) - time), 0));
  };
  return [
    { name: "503s: creates, redirects", value: `${whole(unavailable.creates)}, ${whole(unavailable.redirects)}` },
    { name: "Longest pause, ms: creates, redirects", value: `${longestPause(times.creates)}, ${longestPause(times.redirects)}` },
  ];
}

async function checkRedirects(ledger: Ledger, server: Server): Promise<void> {
  for (const link of ledger.links.values()) await until(`the 503s of /${link.code}`, () => ledger.visit(server, link));
}

/** Gives the number of links in the lists. It waits, since an index write that failed is repaired later. */
async function checkLists(ledger: Ledger, callers: Caller[]): Promise<number> {
  const owners = new Map<string, string>();
  await until("the wait for every link to be in its owner's list", async () => {
    owners.clear();
    for (const { owner, api } of callers) {
      for await (const { short_code: code } of api.everyLink()) {
        const other = owners.get(code) ?? ledger.links.get(code)?.owner ?? owner;
        if (other !== owner) throw new Error(`/${code} belongs to both ${other} and ${owner}`);
        owners.set(code, owner);
      }
    }
    return [...ledger.links.keys()].every((code) => owners.has(code));
  });
  return owners.size;
}
