// `hot` with a webhook for clicks, against a server with none. A turn lasts until its clicks are delivered.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { ClickCount } from "../clicks.ts";
import { createLinks } from "../links.ts";
import { cores } from "../machine.ts";
import type { Tally } from "../receiver.ts";
import { median } from "../samples.ts";
import type { Scenario } from "../scenario.ts";
import { type Server, startServer } from "../server.ts";
import { whole } from "../table.ts";
import { efficiency, largest, playRounds, ratioFigures, takeCountedTurn, type Turn } from "../turns.ts";
import { untilIdle } from "../usage.ts";
import type { Workspace } from "../workspace.ts";
import { rate, Wrk } from "../wrk.ts";
import { Yourl } from "../yourl.ts";

const GOAL = 0.8;
const RECEIVER = join(import.meta.dirname, "../receiver.ts");
const GIVE_UP_MS = 60_000;
const BETWEEN_READS_MS = 100;
// Longer than a round of counting and a look at the outbox, so that a late click or message shows.
const QUIET_MS = 3000;

export const webhooks: Scenario = async (workspace, options) => {
  const args = (port: number) => [...process.execArgv, RECEIVER, String(port)];
  const receiver = await startServer(workspace, "The receiver", process.execPath, args, { core: cores().load });
  const [none, hooked] = [await serve(workspace, "none"), await serve(workspace, "hooked")];
  await hooked.api.addWebhook(receiver.url, ["link.clicked"]);

  const drain = async () => {
    await untilDelivered(receiver, await hooked.clicks.read());
    await untilIdle(hooked.wrk.server.pid);
  };
  const rounds = await playRounds(options, async () => ({
    hooked: await takeCountedTurn(hooked.wrk, options.seconds, hooked.clicks, drain),
    none: await takeCountedTurn(none.wrk, options.seconds, none.clicks),
  }));

  await sleep(QUIET_MS);
  const counted = await hooked.clicks.read();
  const tally = await untilDelivered(receiver, counted);
  if (tally.clicks !== counted) throw new Error(`${tally.clicks} clicks were delivered under distinct ids, but ${counted} counted`);

  const beside = (name: string, show: (turns: Turn[]) => string) => ({
    name,
    value: `${show(rounds.map((round) => round.hooked))} (with none ${show(rounds.map((round) => round.none))})`,
  });
  return [
    ...ratioFigures("Efficiency with a webhook / with none", rounds.map((round) => efficiency(round.hooked, round.none)), GOAL),
    beside("CPU time for a redirect, µs", (turns) => median(turns.map((turn) => turn.cpuMicroseconds)).toFixed(2)),
    beside("Redirects a second", (turns) => whole(median(turns.map(rate)))),
    beside("p99 in the median round, ms", (turns) => median(turns.map((turn) => turn.p99Ms)).toFixed(1)),
    beside("Most anonymous memory, MiB", (turns) => whole(largest(turns, "anonymousMiB"))),
    beside("Longest wait for counts and deliveries, s", (turns) => largest(turns, "secondsToSettle").toFixed(1)),
    { name: "Clicks delivered / counted", value: `${whole(tally.clicks)} / ${whole(counted)}` },
    { name: "  messages; their size; repeats", value: `${whole(tally.messages)}; ${whole(tally.bytes / 1e6)} MB; ${whole(tally.repeats)}` },
  ];
};

async function serve(workspace: Workspace, name: string) {
  const yourl = new Yourl(workspace, { dataDir: workspace.folder(name) });
  const server = await yourl.serve("--webhook-networks", "127.0.0.0/8");
  const api = await yourl.newAccount(server);
  const wrk = new Wrk(workspace, server, { kind: "each", links: await createLinks(api, 1) });
  return { api, wrk, clicks: new ClickCount(api, server.pid) };
}

/** Asks only the receiver, so that waiting costs the server nothing. */
async function untilDelivered(receiver: Server, clicks: number): Promise<Tally> {
  const deadline = performance.now() + GIVE_UP_MS;
  for (;;) {
    const tally = (await (await fetch(receiver.url)).json()) as Tally;
    if (tally.clicks >= clicks) return tally;
    if (performance.now() > deadline) throw new Error(`${clicks - tally.clicks} counted clicks were not delivered in ${GIVE_UP_MS / 1000} s`);
    await sleep(BETWEEN_READS_MS);
  }
}
