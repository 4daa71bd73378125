// Ten times the visits must come in from a running Shlink in much the same memory.

import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";

import { alongside } from "../alongside.ts";
import { atMost, type Scenario } from "../scenario.ts";
import { HOST } from "../server.ts";
import { whole } from "../table.ts";
import { milliseconds } from "../timing.ts";
import { memory } from "../usage.ts";
import type { Workspace } from "../workspace.ts";
import { OWNER, Yourl } from "../yourl.ts";

interface Import {
  visits: number;
  seconds: number;
  peakMiB: number;
}

const MANY = 1_000_000;
const LINKS = 20;
const LARGEST_MEMORY_RATIO = 1.5;
const SAMPLE_MS = 50;
const FIRST_VISIT_MS = Date.UTC(2023, 0, 1);
// Both sizes are as dense, so the larger has a longer history: about a year.
const BETWEEN_VISITS_MS = 600_000;
const COUNTRIES = ["US", "DE", "IN", "BR", "JP", "FR", "NG"];

export const visits: Scenario = async (workspace) => {
  const small = await importFromShlink(workspace, MANY / 10);
  const large = await importFromShlink(workspace, MANY);
  const both = (show: (run: Import) => string) => `${show(large)} / ${show(small)}`;
  const peak = large.peakMiB / small.peakMiB;
  return [
    {
      name: `Most anonymous memory, ${both((run) => whole(run.visits))} visits`,
      value: `${peak.toFixed(2)} (${both((run) => `${whole(run.peakMiB)} MiB`)})`,
      target: atMost(peak, LARGEST_MEMORY_RATIO),
    },
    { name: "  time", value: `${(large.seconds / small.seconds).toFixed(1)} (${both((run) => `${run.seconds.toFixed(1)} s`)})` },
  ];
};

/** Into a data folder of its own. */
async function importFromShlink(workspace: Workspace, visits: number): Promise<Import> {
  const yourl = new Yourl(workspace, { dataDir: mkdtempSync(join(workspace.folder("visits"), "data-")) });
  await yourl.run("user", "add", OWNER, "--admin");
  const shlink = createServer((request, response) => {
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify(answer(new URL(request.url ?? "", `http://${HOST}`), visits / LINKS)));
  }).listen(0, HOST);
  await once(shlink, "listening");

  console.error(`Importing ${whole(visits)} visits`);
  const address = `http://${HOST}:${(shlink.address() as AddressInfo).port}`;
  const { child, finished } = yourl.start("import", "--from", "shlink", address, "--from-key", "any", "--owner", OWNER);
  let peakMiB = 0;
  const sample = () => {
    try {
      peakMiB = Math.max(peakMiB, memory(child.pid ?? NaN).anonymousMiB);
    } catch {
      // It has just ended.
    }
  };
  const time = await milliseconds(() => alongside(finished, [SAMPLE_MS, sample])).finally(() => shlink.close());

  const links = JSON.parse(await yourl.run("export", "--owner", OWNER, "--format", "json")) as { click_count: number }[];
  const counted = links.reduce((sum, link) => sum + link.click_count, 0);
  if (counted !== visits) throw new Error(`${whole(counted)} of ${whole(visits)} visits were counted`);
  return { visits, seconds: time / 1000, peakMiB };
}

/** A page of Shlink's links or of one link's visits, made as it is asked for. */
function answer({ pathname, searchParams }: URL, visitsOfALink: number): object {
  const [page, itemsPerPage] = [Number(searchParams.get("page")), Number(searchParams.get("itemsPerPage"))];
  const pageOf = (totalItems: number, item: (index: number) => object) => {
    const start = (page - 1) * itemsPerPage;
    const data = Array.from({ length: Math.min(itemsPerPage, totalItems - start) }, (_, index) => item(start + index));
    return { data, pagination: { currentPage: page, itemsPerPage, totalItems } };
  };
  return pathname.endsWith("/visits")
    ? { visits: pageOf(visitsOfALink, (index) => visit(visitsOfALink - index)) }
    : { shortUrls: pageOf(LINKS, (index) => shortUrl(`link-${index}`, visitsOfALink)) };
}

function shortUrl(shortCode: string, total: number): object {
  return {
    shortCode,
    shortUrl: `https://s.example/${shortCode}`,
    longUrl: `https://example.com/${shortCode}`,
    dateCreated: new Date(FIRST_VISIT_MS),
    domain: null,
    visitsSummary: { total, nonBots: total, bots: 0 },
    hasRedirectRules: false,
  };
}

function visit(number: number): object {
  return {
    date: new Date(FIRST_VISIT_MS + number * BETWEEN_VISITS_MS),
    referer: `https://site-${number % 300}.example/page`,
    userAgent: `Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/${80 + (number % 50)}.0.0.0 Safari/537.36`,
    visitLocation: { countryCode: COUNTRIES[number % COUNTRIES.length] },
    potentialBot: false,
  };
}
