// What one shard and one worker sustain on each engine, behind Kafka. docs/internals/capacity.md builds on these.

import { Api, type Link } from "../api.ts";
import { type Counted, countBacklog } from "../backlog.ts";
import { ClickCount } from "../clicks.ts";
import { chosenEngines, type Engine, type EngineName, ENGINES } from "../engines.ts";
import { visitAll } from "../exact.ts";
import { knownLinks, writeCsv } from "../links.ts";
import { newMetrics } from "../metrics.ts";
import { followRounds } from "../rounds.ts";
import { sum } from "../samples.ts";
import { type Figure, type Scenario, scaledDown } from "../scenario.ts";
import { freePort } from "../server.ts";
import { whole } from "../table.ts";
import { startTestServer } from "../test-server.ts";
import { cpuSeconds } from "../usage.ts";
import { BEHIND_A_PROXY, CHROME, crowd } from "../visitors.ts";
import { Workspace } from "../workspace.ts";
import { rate, type Traffic, Wrk } from "../wrk.ts";
import { OWNER, Yourl } from "../yourl.ts";

interface Setup {
  workspace: Workspace;
  /** Makes a YouRL on the engine and the queue, with these further variables. */
  yourl: (env?: object) => Yourl;
  engine: Engine;
  key: string;
  links: Link[];
  seconds: number;
}

const BUSY_LINKS = 200;
const QUIET_LINKS = 2000;
/** After one that warms up, and that leaves each link a block: from then on every commit has its share of merges. */
const BACKLOGS = 2;
const REQUEST_SECONDS = 4;

export const counting: Scenario = async (workspace, options) => {
  const engines = chosenEngines();
  const links = [...knownLinks(Math.min(QUIET_LINKS, options.links))];
  const kafka = await startTestServer(workspace, ["kafka", String(await freePort())]);
  const figures = [
    ...scaledDown("links", links.length, QUIET_LINKS),
    { name: "Cores", value: "the worker has one; the engine and Kafka may use any" },
    { name: "Rates", value: "over the time at work, without a round's wait for more clicks" },
  ];
  for (const name of engines) {
    // Its own, so that no engine runs while the next is measured.
    const own = new Workspace();
    const queue = { YOURL_QUEUE: kafka.url.replace(/[^/]+$/, name) };
    figures.push(...(await measureEngine(own, name, queue, links, options.seconds).finally(() => own.close())));
  }
  return figures;
};

async function measureEngine(workspace: Workspace, name: EngineName, queue: object, links: Link[], seconds: number): Promise<Figure[]> {
  console.error(`Filling ${name}`);
  const engine: Engine = await ENGINES[name](workspace);
  const yourl = (env?: object) => new Yourl(workspace, { env: { ...engine.env, ...queue, ...env } });
  await yourl().run("init", "--shards", "1");
  await yourl().run("user", "add", OWNER, "--admin");
  await yourl().run("import", writeCsv(workspace, links), "--owner", OWNER);
  const setup = { workspace, yourl, engine, key: await yourl().run("key", "create", OWNER), links, seconds };

  const figures = await countingFigures(`${name}, 1 shard`, setup);
  await yourl().run("shards", "8");
  figures.push(...(await countingFigures(`${name}, 8 shards`, setup)));
  return name === "cassandra" ? [...figures, ...(await requestFigures(name, setup))] : figures;
}

async function countingFigures(title: string, { workspace, yourl, engine, key, links, seconds }: Setup): Promise<Figure[]> {
  console.error(`Counting on ${title}`);
  const [metrics, rounds, visitors] = [await newMetrics(), await followRounds(), crowd()];
  const server = await yourl().serve("--cache-ttl", "60s", ...BEHIND_A_PROXY, ...metrics.options);
  const worker = await yourl(rounds.env).work();
  const pipeline = { server, metrics, worker, rounds, engine, clicks: new ClickCount(new Api(server.url, key), worker.pid) };

  const busy = links.slice(0, BUSY_LINKS);
  const wrk = new Wrk(workspace, server, { kind: "each", links: busy }, visitors);
  const twice = [...links, ...links].map((link, index) => ({ code: link.short_code, visitor: visitors[index % visitors.length] ?? CHROME }));
  const shapes: [string, () => Promise<unknown>][] = [
    [`${busy.length} busy links`, () => wrk.load(seconds)],
    [`${whole(links.length)} links at two clicks`, () => visitAll(server, twice)],
  ];
  // Once this click is counted, the worker has its partitions, and the metrics have a series for redirects.
  const before = await pipeline.clicks.read();
  await visitAll(server, twice.slice(0, 1));
  await pipeline.clicks.waitFor(before + 1);

  const figures = [];
  for (const [shape, fill] of shapes) {
    const backlogs = [];
    for (let turn = 0; turn <= BACKLOGS; turn++) backlogs.push(await countBacklog(pipeline, fill));
    figures.push(...describe(`${title}, ${shape}`, backlogs.slice(1)));
  }
  await Promise.all([server.stop("SIGTERM"), worker.stop("SIGTERM")]);
  return figures;
}

function describe(name: string, backlogs: Counted[]): Figure[] {
  const total = (field: keyof Counted) => sum(backlogs.map((backlog) => backlog[field]));
  const per = (field: keyof Counted, unit: keyof Counted, scale = 1) => whole((scale * total(field)) / total(unit));
  const cpu = (unit: keyof Counted) => `worker ${per("workerCpuSeconds", unit, 1e6)}, engine ${per("engineCpuSeconds", unit, 1e6)}`;
  const forAClick = (field: keyof Counted) => ((1e6 * total(field)) / total("clicks")).toFixed(1);
  return [
    { name, value: `${per("clicks", "busySeconds")} clicks and ${per("links", "busySeconds")} links a second` },
    { name: "  in commits alone", value: `${per("clicks", "commitSeconds")} clicks and ${per("links", "commitSeconds")} links a second` },
    { name: "  a round", value: `${per("clicks", "rounds")} clicks on ${per("links", "rounds")} links, committed in ${per("commitSeconds", "rounds", 1000)} ms` },
    { name: "  CPU for a click, µs", value: `worker ${forAClick("workerCpuSeconds")}, engine ${forAClick("engineCpuSeconds")}` },
    { name: "  CPU for a link in a round, µs", value: cpu("links") },
    { name: "  counted, exactly as answered", value: whole(total("clicks")) },
  ];
}

/** No worker runs, so all the engine's time goes to these requests. */
async function requestFigures(title: string, { workspace, yourl, engine, key, links }: Setup): Promise<Figure[]> {
  const server = await yourl().serve("--cache-ttl", "0s");
  // Links are visited in turn and outnumber the clients, so no request joins another's read of its link.
  const kinds: [string, Traffic][] = [["uncached redirects", { kind: "each", links }], ["creates by one user", { kind: "create", key }]];
  const figures = [];
  for (const [name, traffic] of kinds) {
    console.error(`Measuring ${name} on ${title}`);
    const wrk = new Wrk(workspace, server, traffic);
    await wrk.load(REQUEST_SECONDS);
    const before = { server: cpuSeconds(server.pid), engine: engine.cpuSeconds() };
    const load = await wrk.load(REQUEST_SECONDS);
    const forEach = (seconds: number) => whole((1e6 * seconds) / load.answered);
    figures.push(
      { name: `${title}, ${name}`, value: `${whole(rate(load))} a second, p99 ${whole(load.p99Ms)} ms` },
      { name: "  CPU for each, µs", value: `instance ${forEach(cpuSeconds(server.pid) - before.server)}, engine ${forEach(engine.cpuSeconds() - before.engine)}` },
    );
  }
  return figures;
}
