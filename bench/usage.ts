// What a process has used, read from /proc so that asking costs it nothing.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { alongside } from "./alongside.ts";
import { sum } from "./samples.ts";

export const TICKS_A_SECOND = Number(execFileSync("getconf", ["CLK_TCK"], { encoding: "utf8" }));

const SAMPLE_MS = 100;
const LONGEST_WAIT_FOR_IDLE_MS = 2000;

export interface Memory {
  anonymousMiB: number;
  /** Mapped files, such as the binary and the journal, which the kernel can take back. */
  fileMiB: number;
}

/** User and system time of all its threads, ended ones included. */
export function cpuSeconds(pid: number): number {
  return sum(statFields(pid).slice(11, 13)) / TICKS_A_SECOND;
}

/** The same with that of its descendants, living or ended. */
export function familyCpuSeconds(pid: number): number {
  const processes = readdirSync("/proc").filter((name) => /^\d+$/.test(name)).flatMap((name) => {
    try {
      return [{ pid: Number(name), fields: statFields(Number(name)) }];
    } catch {
      // It has just ended, and its time has gone to its parent.
      return [];
    }
  });
  const ticks = ({ pid, fields }: (typeof processes)[number]): number =>
    sum(fields.slice(11, 15)) + sum(processes.filter((other) => other.fields[1] === pid).map(ticks));
  return ticks({ pid, fields: statFields(pid) }) / TICKS_A_SECOND;
}

export function memory(pid: number): Memory {
  const mebibytes = (field: string) => parseInt(statusField(pid, field)) / 1024;
  return { anonymousMiB: mebibytes("RssAnon"), fileMiB: mebibytes("RssFile") + mebibytes("RssShmem") };
}

/** Linux keeps no high-water mark of anonymous memory, so it is sampled. */
export async function withPeakMemory<T>(pid: number, action: () => Promise<T>): Promise<[T, Memory]> {
  const peak = memory(pid);
  const sample = () => {
    const now = memory(pid);
    peak.anonymousMiB = Math.max(peak.anonymousMiB, now.anonymousMiB);
    peak.fileMiB = Math.max(peak.fileMiB, now.fileMiB);
  };
  const result = await alongside(action(), [SAMPLE_MS, sample]);
  sample();
  return [result, peak];
}

export function openFiles(pid: number): number {
  return readdirSync(`/proc/${pid}/fd`).length;
}

/** Waits, for a while, until the process uses no CPU time. */
export async function untilIdle(pid: number): Promise<void> {
  for (let waited = 0; waited < LONGEST_WAIT_FOR_IDLE_MS; waited += SAMPLE_MS) {
    const before = cpuSeconds(pid);
    await sleep(SAMPLE_MS);
    if (cpuSeconds(pid) === before) return;
  }
}

export function statusField(pid: number, field: string): string {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  const value = new RegExp(`^${field}:\\s*(.*)$`, "m").exec(status)?.[1];
  if (value === undefined) throw new Error(`/proc/${pid}/status has no ${field}`);
  return value;
}

function statFields(pid: number): number[] {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  // The command's name may hold spaces, so fields are counted from its closing bracket.
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ").map(Number);
}
