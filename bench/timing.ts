// Compares how long two requests take, and waits for what takes a while.

import { setTimeout as sleep } from "node:timers/promises";

import { median } from "./samples.ts";
import { atMost, type Figure } from "./scenario.ts";

interface Comparison {
  name: string;
  measured: () => Promise<unknown>;
  baseline: () => Promise<unknown>;
  /** Runs after each of the two, and is not timed. */
  reset?: () => Promise<unknown>;
  pairs: number;
  largestRatio: number;
}

const WARM_UP_PAIRS = 2;
const LONGEST_WAIT_MS = 180_000;
const BETWEEN_CHECKS_MS = 200;

/** The two take turns, so that the machine's drift falls on both alike. */
export async function compareTimes(comparison: Comparison): Promise<Figure> {
  const { name, measured, baseline, reset, pairs, largestRatio } = comparison;
  const timeOf = async (action: () => Promise<unknown>) => {
    const time = await milliseconds(action);
    await reset?.();
    return time;
  };
  const times = [];
  for (let pair = -WARM_UP_PAIRS; pair < pairs; pair++) {
    const time = { baseline: await timeOf(baseline), measured: await timeOf(measured) };
    if (pair >= 0) times.push(time);
  }
  const ratio = median(times.map((time) => time.measured / time.baseline));
  const measuredTime = median(times.map((time) => time.measured)).toFixed(1);
  const baselineTime = median(times.map((time) => time.baseline)).toFixed(1);
  return {
    name,
    value: `${ratio.toFixed(2)} (${measuredTime} ms / ${baselineTime} ms)`,
    target: atMost(ratio, largestRatio),
  };
}

export async function milliseconds(action: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

export async function until(what: string, isDone: () => Promise<boolean>): Promise<void> {
  const deadline = performance.now() + LONGEST_WAIT_MS;
  while (!(await isDone())) {
    if (performance.now() > deadline) throw new Error(`${what} did not end in ${LONGEST_WAIT_MS / 1000} s`);
    await sleep(BETWEEN_CHECKS_MS);
  }
}
