// Servers take turns under load, so that the machine's drift falls on all alike.

import type { ClickCount } from "./clicks.ts";
import type { Options } from "./options.ts";
import { median, quantile, sum } from "./samples.ts";
import { atLeast, atMost, type Figure } from "./scenario.ts";
import { whole } from "./table.ts";
import { cpuSeconds, type Memory, untilIdle, withPeakMemory } from "./usage.ts";
import { CONNECTIONS, type Load, rate, type Wrk } from "./wrk.ts";

export interface Turn extends Load, Memory {
  /** For one answer, with the work that the server put off. */
  cpuMicroseconds: number;
  /** From the load's end until that work was seen to be done. */
  secondsToSettle: number;
}

export interface CountedTurn extends Turn {
  counted: number;
}

const LONGEST_SECONDS_TO_COUNT = 10;

/** A link's clicks are merged into its rollups once in this many rounds, so earlier rounds are too cheap. */
export const ROUNDS_TO_A_MERGE = 8;

/** Plays the warm-ups, which are dropped, and then the rounds. */
export async function playRounds<T>(options: Options, play: () => Promise<T>, warmUps = 1): Promise<T[]> {
  console.error("Warming up");
  for (let number = 1; number <= warmUps; number++) await play();
  const rounds = [];
  for (let number = 1; number <= options.rounds; number++) {
    console.error(`Round ${number} of ${options.rounds}`);
    rounds.push(await play());
  }
  return rounds;
}

export async function takeTurn(
  wrk: Wrk,
  seconds: number,
  settle: (load: Load) => Promise<void> = () => untilIdle(wrk.server.pid),
): Promise<Turn> {
  const { pid } = wrk.server;
  const cpuBefore = cpuSeconds(pid);
  const [turn, peak] = await withPeakMemory(pid, async () => {
    const load = await wrk.load(seconds);
    const loadEnd = performance.now();
    await settle(load);
    return { ...load, secondsToSettle: (performance.now() - loadEnd) / 1000 };
  });
  return { ...turn, ...peak, cpuMicroseconds: ((cpuSeconds(pid) - cpuBefore) * 1e6) / turn.answered };
}

/** A turn of YouRL's, which lasts until its clicks are counted and `after` has ended. It fails if any is lost or doubled. */
export async function takeCountedTurn(wrk: Wrk, seconds: number, clicks: ClickCount, after?: () => Promise<void>): Promise<CountedTurn> {
  const before = await clicks.read();
  const turn = await takeTurn(wrk, seconds, (load) => clicks.waitFor(before + load.answered).then(after));
  const counted = (await clicks.read()) - before;
  const most = turn.answered + CONNECTIONS + clicks.stragglers;
  clicks.stragglers = Math.min(CONNECTIONS, most - counted);
  if (counted < turn.answered || counted > most) {
    throw new Error(`${counted} clicks were counted for ${turn.answered} redirects`);
  }
  return { ...turn, counted };
}

export function efficiency(turn: Turn, nginx: Turn): number {
  return nginx.cpuMicroseconds / turn.cpuMicroseconds;
}

/** The median of one ratio from each round, and their spread. */
export function ratioFigures(name: string, ratios: number[], goal?: number): Figure[] {
  const at = (share: number) => quantile(ratios, share).toPrecision(3);
  return [
    { name, value: at(0.5), target: goal === undefined ? undefined : atLeast(median(ratios), goal) },
    { name: "  middle half of rounds; all", value: `${at(0.25)} to ${at(0.75)}; ${at(0)} to ${at(1)}` },
  ];
}

/** Our figures, with nginx's and the rival's in brackets. */
export function sideBySide(rounds: { ours: Turn; nginx: Turn; rival?: Turn }[], { rival }: Options): Figure[] {
  const turnsOf = (who: "ours" | "nginx" | "rival") => rounds.flatMap((round) => round[who] ?? []);
  const beside = (name: string, show: (turns: Turn[]) => string): Figure => {
    const further = rival ? `, ${rival.name} ${show(turnsOf("rival"))}` : "";
    return { name, value: `${show(turnsOf("ours"))} (nginx ${show(turnsOf("nginx"))}${further})` };
  };
  const rivalEfficiencies = rounds.flatMap((round) => (round.rival ? efficiency(round.rival, round.nginx) : []));
  return [
    ...(rival ? ratioFigures(`Efficiency of ${rival.name}`, rivalEfficiencies) : []),
    beside("CPU time for a redirect, µs", (turns) => median(turns.map((turn) => turn.cpuMicroseconds)).toFixed(2)),
    beside("Redirects a second", (turns) => whole(median(turns.map(rate)))),
    beside("p99 in the median round, ms", (turns) => median(turns.map((turn) => turn.p99Ms)).toFixed(1)),
    beside("Most anonymous memory, MiB", (turns) => whole(largest(turns, "anonymousMiB"))),
    beside("Most file cache mapped, MiB", (turns) => whole(largest(turns, "fileMiB"))),
  ];
}

export function countFigures(turns: CountedTurn[]): Figure[] {
  const counted = sum(turns.map((turn) => turn.counted));
  const answered = sum(turns.map((turn) => turn.answered));
  const wait = largest(turns, "secondsToSettle");
  return [
    { name: "Clicks counted / redirects answered", value: `${whole(counted)} / ${whole(answered)}` },
    { name: "  in flight as wrk stopped", value: `${counted - answered} of at most ${CONNECTIONS * turns.length}` },
    { name: "Longest wait for complete counts", value: `${wait.toFixed(1)} s`, target: atMost(wait, LONGEST_SECONDS_TO_COUNT, " s") },
  ];
}

export function largest(turns: Turn[], field: keyof Turn): number {
  return Math.max(...turns.map((turn) => turn[field]));
}
