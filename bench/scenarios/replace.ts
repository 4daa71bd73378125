// Moving links to a new host must cost little more than importing them, and not hold visitors up.

import { setTimeout as sleep } from "node:timers/promises";

import type { Link } from "../api.ts";
import { knownLinks, writeCsv } from "../links.ts";
import { startNginx } from "../nginx.ts";
import { pacedDuring } from "../paced.ts";
import { atMost, type Scenario, scaledDown } from "../scenario.ts";
import { whole } from "../table.ts";
import { rate, Wrk } from "../wrk.ts";
import { Yourl } from "../yourl.ts";

const LINKS = 100_000;
const VISITED_LINKS = 1000;
const SHARE_OF_NGINX = 0.1;
const LARGEST_RATIO = 2;
const LONGEST_P99_MS = 50;
const OLD_HOST = "example.com";
const NEW_HOST = "example.org";

export const replace: Scenario = async (workspace, options) => {
  const count = Math.min(LINKS, options.links);
  const yourl = new Yourl(workspace);
  const server = await yourl.serve();
  const api = await yourl.newAccount(server);
  const all = [...knownLinks(count)];
  const file = writeCsv(workspace, all);

  // The import's links cannot be visited before they exist, so another account's stand in for them.
  const step = Math.ceil(count / VISITED_LINKS);
  const visited = all.filter((_, index) => index % step === 0);
  const standIns = visited.map((link) => ({ ...link, short_code: link.short_code.replace("k", "v") }));
  const neighbour = await yourl.newAccount(server, "neighbour@example.com");
  await neighbour.import(writeCsv(workspace, standIns), standIns.length);

  const flatOut = new Wrk(workspace, await startNginx(workspace, standIns), { kind: "each", links: standIns });
  // The first load reads every status, which slows it.
  await flatOut.load(1);
  const perSecond = Math.round(rate(await flatOut.load(options.seconds)) * SHARE_OF_NGINX);

  // Each step runs under the same load, so that their times can be compared.
  const underLoad = async <T>(links: Link[], work: () => Promise<T>) => {
    const pace = { server, links, perSecond };
    await pacedDuring(workspace, pace, () => sleep(1000));
    const [timed, paced] = await pacedDuring(workspace, pace, async () => {
      const began = performance.now();
      return { result: await work(), seconds: (performance.now() - began) / 1000 };
    });
    return { ...timed, ...paced };
  };
  const requireAllOn = async (host: string, changed: number) => {
    const listed = await api.count({ q: `${host}/articles/` });
    if (changed !== count || listed !== count) {
      throw new Error(`of ${count} links, ${changed} were reported as changed, and ${listed} lead to ${host}`);
    }
    const links = visited.map((link) => ({ ...link, long_url: link.long_url.replace(OLD_HOST, host) }));
    for (const link of links) {
      const answer = await fetch(`${server.url}/${link.short_code}`, { method: "HEAD", redirect: "manual" });
      const location = answer.headers.get("location");
      if (location !== link.long_url) throw new Error(`${link.short_code} leads to ${location}, not ${link.long_url}`);
    }
  };

  console.error(`Importing ${whole(count)} rows`);
  const imported = await underLoad(standIns, () => api.import(file, count));
  console.error("Replacing their host");
  const replaced = await underLoad(visited, () => api.replaceHost(OLD_HOST, NEW_HOST));
  await requireAllOn(NEW_HOST, replaced.result.changed);
  console.error("Undoing that");
  const undone = await underLoad(visited, () => api.undo(replaced.result.id));
  await requireAllOn(OLD_HOST, undone.result);

  const againstImport = (seconds: number) =>
    `${(seconds / imported.seconds).toFixed(2)} (${seconds.toFixed(1)} s / ${imported.seconds.toFixed(1)} s)`;
  return [
    ...scaledDown("links", count, LINKS),
    {
      name: `Replace in ${whole(count)} links / their import`,
      value: againstImport(replaced.seconds),
      target: atMost(replaced.seconds / imported.seconds, LARGEST_RATIO),
    },
    { name: "Its undo / their import", value: againstImport(undone.seconds) },
    {
      name: `p99 of ${whole(perSecond)} redirects a second, in the replace`,
      value: `${replaced.p99Ms.toFixed(1)} ms`,
      target: atMost(replaced.p99Ms, LONGEST_P99_MS, " ms"),
    },
    { name: `  the slowest of ${whole(replaced.answered)}`, value: `${replaced.slowestMs.toFixed(1)} ms` },
    { name: "  p99 in the import", value: `${imported.p99Ms.toFixed(1)} ms` },
    { name: "  p99 in the undo", value: `${undone.p99Ms.toFixed(1)} ms` },
  ];
};
