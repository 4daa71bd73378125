// Fills a queue while its worker is suspended, then times how the worker counts that backlog.

import { setTimeout as sleep } from "node:timers/promises";

import type { ClickCount } from "./clicks.ts";
import type { Engine } from "./engines.ts";
import type { Metrics } from "./metrics.ts";
import type { Round, Rounds } from "./rounds.ts";
import { sum } from "./samples.ts";
import type { Server } from "./server.ts";
import { until } from "./timing.ts";
import { cpuSeconds, untilIdle } from "./usage.ts";

export interface Pipeline {
  server: Server;
  /** The server's. */
  metrics: Metrics;
  worker: Server;
  rounds: Rounds;
  engine: Engine;
  clicks: ClickCount;
}

export interface Counted {
  clicks: number;
  /** A link counts once for each round that it is in. */
  links: number;
  rounds: number;
  /** From each round's first commit to the end of its last. */
  commitSeconds: number;
  /** Those, and the CPU time that reading the clicks took before them. A worker that is behind waits for nothing else. */
  busySeconds: number;
  workerCpuSeconds: number;
  engineCpuSeconds: number;
}

const SAMPLE_MS = 5;
const LONGEST_COUNT_MS = 120_000;

/** Suspended, the worker keeps its connections and warm caches. Fails unless each 302 is counted once. */
export async function countBacklog(pipeline: Pipeline, fill: () => Promise<unknown>): Promise<Counted> {
  const { server, metrics, worker, rounds, engine, clicks } = pipeline;
  const redirects = async () => (await metrics.read())("requests_total", 'status="302"');
  const before = { redirects: await redirects(), clicks: await clicks.read() };
  process.kill(worker.pid, "SIGSTOP");
  await fill();
  await untilIdle(server.pid);
  await until("publishing the clicks", async () => (await metrics.read())("queue_lag_seconds") === 0);
  const answered = (await redirects()) - before.redirects;

  const sample = () => ({ at: Date.now(), cpu: cpuSeconds(worker.pid) });
  const [first, engineBefore] = [sample(), engine.cpuSeconds()];
  const samples = [first];
  const done: Round[] = [];
  let [counted, engineAfter] = [0, engineBefore];
  rounds.finished.length = 0;
  process.kill(worker.pid, "SIGCONT");
  while (counted < answered) {
    if (Date.now() - first.at > LONGEST_COUNT_MS) throw new Error(`${counted} of ${answered} clicks were counted in ${LONGEST_COUNT_MS / 1000} s`);
    await sleep(SAMPLE_MS);
    samples.push(sample());
    // Asking for the count costs the engine time, so that waits for the end of a round.
    if (rounds.finished.length === 0) continue;
    done.push(...rounds.finished.splice(0));
    engineAfter = engine.cpuSeconds();
    counted = (await clicks.read()) - before.clicks;
  }
  if (counted !== answered) throw new Error(`${counted} clicks were counted for ${answered} redirects`);

  const cpuAt = (time: number) => (samples.findLast(({ at }) => at <= time) ?? first).cpu;
  const workerCpuSeconds = cpuAt(Infinity) - first.cpu;
  const commitSeconds = sum(done.map(({ began, ended }) => ended - began)) / 1000;
  const cpuInCommits = sum(done.map(({ began, ended }) => cpuAt(ended + SAMPLE_MS) - cpuAt(began)));
  return {
    clicks: counted,
    links: sum(done.map(({ links }) => links)),
    rounds: done.length,
    commitSeconds,
    busySeconds: commitSeconds + workerCpuSeconds - cpuInCommits,
    workerCpuSeconds,
    engineCpuSeconds: engineAfter - engineBefore,
  };
}
