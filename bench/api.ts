// A REST client, on node:http because the overhead of fetch would blur the ratio of two times.

import { createReadStream } from "node:fs";
import { Agent, type ClientRequest, type IncomingMessage, request } from "node:http";
import { Agent as TlsAgent } from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

export interface Link {
  short_code: string;
  long_url: string;
}

export interface LinkPage {
  links: (Link & { click_count: number })[];
  next_cursor: string | null;
}

export interface Stats {
  clicks: number;
  bots: number;
}

/** A line of an import's answer. */
interface ImportEvent {
  event: string;
  created?: number;
}

/** Of a replace, or of its undoing. */
export interface ChangeReport {
  id: string;
  changed: number;
}

interface Job {
  id: string;
  state: "running" | "done" | "failed";
}

export type Query = Record<string, string>;

const TIMEOUT_MS = 120_000;
// Under any server's idle timeout, so that no request meets a connection that is closing.
const IDLE_MS = 2000;
const BETWEEN_POLLS_MS = 50;
const LONGEST_JOB_MS = 600_000;

/** An answer that is not a success. */
export class Refusal extends Error {
  readonly status: number;

  constructor(request: string, status: number, answer: string) {
    super(`${request} answered ${status}: ${answer}`);
    this.status = status;
  }
}

export class Api {
  readonly #agent: Agent;
  readonly #url: string;
  readonly key: string;

  /** `ca` is the certificate to trust at an https:// URL. */
  constructor(url: string, key: string, ca?: Buffer) {
    const settings = { keepAlive: true, timeout: IDLE_MS };
    this.#agent = ca ? new TlsAgent({ ...settings, ca }) : new Agent(settings);
    this.#url = url;
    this.key = key;
  }

  shorten(link: { long_url: string; alias?: string; title?: string; rules?: object[] }): Promise<Link> {
    return this.#call("POST", "shorten", {}, link);
  }

  edit(code: string, patch: object): Promise<Link> {
    return this.#call("PATCH", `links/${code}`, {}, patch);
  }

  async delete(code: string): Promise<void> {
    await this.#send("DELETE", `links/${code}`, {}, (call) => call.end());
  }

  /** Fails unless it made `rows` links. */
  async import(file: string, rows: number): Promise<void> {
    const upload = (call: ClientRequest) => createReadStream(file).pipe(call.setHeader("content-type", "text/csv"));
    const events = await this.#send("POST", "import", { report: "events" }, upload);
    const last = events.trimEnd().split("\n").at(-1) ?? "";
    const { event, created } = JSON.parse(last) as ImportEvent;
    if (event !== "finished" || created !== rows) throw new Error(`an import of ${rows} rows ended with ${last}`);
  }

  replaceHost(find: string, replace: string): Promise<ChangeReport> {
    return this.#changeMany("replace", { find, replace });
  }

  /** Gives the number of links that were put back. */
  async undo(id: string): Promise<number> {
    return (await this.#changeMany(`replace/${id}/undo`)).changed;
  }

  async addWebhook(url: string, events: string[]): Promise<void> {
    await this.#call("POST", "webhooks", {}, { url, events });
  }

  async count(query: Query): Promise<number> {
    return (await this.#call<{ count: number }>("GET", "link-count", query)).count;
  }

  links(query: Query = {}): Promise<LinkPage> {
    return this.#call("GET", "links", query);
  }

  async *everyLink(): AsyncGenerator<Link> {
    for (let cursor: string | null = ""; cursor !== null; ) {
      const page: LinkPage = await this.links(cursor ? { limit: "200", cursor } : { limit: "200" });
      yield* page.links;
      cursor = page.next_cursor;
    }
  }

  accountStats(query: Query): Promise<Stats> {
    return this.#call("GET", "stats", query);
  }

  groups(query: Query): Promise<{ groups: { links: number; clicks: number }[] }> {
    return this.#call("GET", "stats/groups", query);
  }

  linkStats(code: string, query: Query): Promise<Stats> {
    return this.#call("GET", `links/${encodeURIComponent(code)}/stats`, query);
  }

  /** Follows a 202 to the end of its job. */
  async #changeMany(path: string, body?: object): Promise<ChangeReport> {
    const answer = await this.#call<ChangeReport | { job: Job }>("POST", path, {}, body);
    if (!("job" in answer)) return answer;
    const deadline = performance.now() + LONGEST_JOB_MS;
    let { job } = answer;
    while (job.state === "running" && performance.now() < deadline) {
      await sleep(BETWEEN_POLLS_MS);
      job = await this.#call<Job>("GET", `jobs/${job.id}`, {});
    }
    if (job.state !== "done") throw new Error(`the job of POST ${path} is not done: ${JSON.stringify(job)}`);
    return this.#call("GET", `replace/${job.id}`, {});
  }

  async #call<T>(method: string, path: string, query: Query, body?: object): Promise<T> {
    return JSON.parse(await this.#send(method, path, query, (call) => call.end(body && JSON.stringify(body)))) as T;
  }

  async #send(method: string, path: string, query: Query, write: (call: ClientRequest) => void): Promise<string> {
    const url = new URL(`/api/v1/${path}`, this.#url);
    url.search = new URLSearchParams(query).toString();
    const headers = { authorization: `Bearer ${this.key}`, "content-type": "application/json" };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const call = request(url, { method, headers, agent: this.#agent }, resolve);
      call.setTimeout(TIMEOUT_MS, () => call.destroy(new Error(`${method} ${url.href} timed out`)));
      write(call.on("error", reject));
    });
    const answer = await text(response);
    const status = response.statusCode ?? 0;
    if (![200, 201, 202, 204].includes(status)) throw new Refusal(`${method} ${url.href}`, status, answer);
    return answer;
  }
}

/** A UTC date, as a report's `from` and `to` take it. */
export function daysAgo(days: number): string {
  return new Date(Date.now() - days * 86_400_000).toISOString().slice(0, 10);
}
