// Loads one server with wrk, and refuses a round in which a wrong answer came back.

import { randomInt } from "node:crypto";
import { join } from "node:path";

import type { Link } from "./api.ts";
import { KNOWN_CODE_FORMAT } from "./links.ts";
import { cores } from "./machine.ts";
import type { Server } from "./server.ts";
import { ONE_VISITOR, type Visitor, writeVisitors } from "./visitors.ts";
import type { Workspace } from "./workspace.ts";

/** The last line that load.lua prints. */
export interface Load {
  answered: number;
  bytes: number;
  seconds: number;
  p99Ms: number;
  /** Answers whose status was read, and was not an expected one. */
  unexpected: number;
  /** Answers of 400 and above. */
  refused: number;
  socketErrors: number;
}

export type Traffic =
  /** Each link in turn; `mixed` puts a random code after each. */
  | { kind: "each" | "mixed"; links: Link[] }
  /** The first `count` known links, each as often as 1 / its rank. */
  | { kind: "zipf"; count: number }
  | { kind: "create"; key: string };

export const CONNECTIONS = 64;
const SCRIPT = join(import.meta.dirname, "load.lua");
// wrk leaves a slower answer out of its percentiles.
const TIMEOUT = "30s";

export class Wrk {
  /** It may be replaced by the same server, started again. */
  server: Server;
  readonly #workspace: Workspace;
  readonly #kind: Traffic["kind"];
  readonly #args: string[];
  #redirectBytes?: number;

  constructor(workspace: Workspace, server: Server, traffic: Traffic, visitors: Visitor[] = ONE_VISITOR) {
    this.server = server;
    this.#workspace = workspace;
    this.#kind = traffic.kind;
    this.#args = [writeVisitors(workspace, visitors), traffic.kind, ...argumentsOf(workspace, traffic)];
  }

  /**
   * Reading each status in Lua would make wrk the bottleneck of redirects, so only their first load,
   * the warm-up, does. After it every answer must be below 400 and have the size of those redirects.
   */
  async load(seconds: number): Promise<Load> {
    const { name, url, redirectStatuses } = this.server;
    const redirects = redirectStatuses.join();
    const expected = { each: redirects, zipf: redirects, mixed: `${redirects},404`, create: "201" }[this.#kind];
    const statuses = this.#redirectBytes === undefined ? expected : "unread";
    const settings = ["-t1", `-c${CONNECTIONS}`, `-d${seconds}s`, "--timeout", TIMEOUT, "-s", SCRIPT];
    // A new seed each time, or a round would find the last one's rare links in the cache.
    const args = [...settings, url, "--", statuses, String(randomInt(2 ** 31)), ...this.#args];
    const output = await this.#workspace.start("wrk", args, { core: cores().load }).finished;
    const load = JSON.parse(output.slice(output.lastIndexOf("{"))) as Load;

    const wrong = statuses === "unread" ? load.refused : load.unexpected;
    if (load.socketErrors > 0) throw new Error(`${name}: ${load.socketErrors} socket errors`);
    if (wrong > 0) throw new Error(`${name}: ${wrong} answers were not ${expected}`);
    if (load.answered === 0) throw new Error(`${name} answered nothing`);
    if (expected !== redirects) return load;
    this.#redirectBytes ??= Math.round(load.bytes / load.answered);
    if (load.bytes !== load.answered * this.#redirectBytes) {
      throw new Error(`${name}: some answers were not the ${this.#redirectBytes} bytes of its redirect`);
    }
    return load;
  }
}

export function rate(load: Load): number {
  return load.answered / load.seconds;
}

function argumentsOf(workspace: Workspace, traffic: Traffic): string[] {
  if (traffic.kind === "zipf") return [String(traffic.count), KNOWN_CODE_FORMAT];
  if (traffic.kind === "create") return [traffic.key];
  return [workspace.file(traffic.links.map((link) => link.short_code).join("\n"))];
}
