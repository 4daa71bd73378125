// Clients that create, race for aliases and visit, and a record of all that they were told.

import { randomInt } from "node:crypto";

import { type Api, Refusal } from "./api.ts";
import type { Server } from "./server.ts";
import { CHROME } from "./visitors.ts";

export interface Acknowledged {
  code: string;
  destination: string;
  owner: string;
}

/** One user at one instance. */
export interface Caller {
  owner: string;
  api: Api;
}

const TIMEOUT_MS = 60_000;

/** Any answer but a right one or a 503 is an error. */
export class Ledger {
  readonly links = new Map<string, Acknowledged>();
  readonly races = { run: 0, won: 0 };
  /** When each success came. */
  readonly times = { creates: [] as number[], redirects: [] as number[] };
  readonly unavailable = { creates: 0, redirects: 0 };
  readonly #visitable: Acknowledged[] = [];
  #destinations = 0;

  async create({ owner, api }: Caller, alias?: string): Promise<void> {
    const destination = `https://example.com/${this.#destinations++}`;
    let code;
    try {
      code = (await api.shorten({ long_url: destination, alias })).short_code;
    } catch (error) {
      const status = error instanceof Refusal ? error.status : undefined;
      if (status === 503) this.unavailable.creates++;
      else if (status !== 409 || alias === undefined) throw error;
      return;
    }
    const earlier = this.links.get(code);
    if (earlier) throw new Error(`/${code} was acknowledged to both ${earlier.owner} and ${owner}`);
    const link = { code, destination, owner };
    this.links.set(code, link);
    this.#visitable.push(link);
    this.times.creates.push(performance.now());
  }

  /** They all ask for one new alias at once. */
  async race(callers: Caller[]): Promise<void> {
    const alias = `race-${this.races.run++}`;
    await Promise.all(callers.map((caller) => this.create(caller, alias)));
    if (this.links.has(alias)) this.races.won++;
  }

  async visitAny(server: Server): Promise<void> {
    const link = this.#visitable[randomInt(this.#visitable.length || 1)];
    if (link) await this.visit(server, link);
  }

  /** False after a 503. */
  async visit(server: Server, { code, destination }: Acknowledged): Promise<boolean> {
    const answer = await fetch(`${server.url}/${code}`, { headers: CHROME, redirect: "manual", signal: AbortSignal.timeout(TIMEOUT_MS) });
    await answer.arrayBuffer();
    if (answer.status === 503) {
      this.unavailable.redirects++;
      return false;
    }
    const location = answer.headers.get("location");
    if (answer.status !== 302 || location !== destination) {
      throw new Error(`/${code} was made for ${destination}, but answered ${answer.status} ${location ?? ""}`);
    }
    this.times.redirects.push(performance.now());
    return true;
  }
}
