// What a link adds to the database, with its indexes and the unused room in their pages.

import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

import { Api } from "../api.ts";
import { createLinks } from "../links.ts";
import { proseLink, URL_BYTES } from "../prose.ts";
import { sum } from "../samples.ts";
import { atMost, type Scenario, scaledDown } from "../scenario.ts";
import { whole } from "../table.ts";
import { Yourl } from "../yourl.ts";

const LINKS = 20_000;
const MOST_BYTES = 700;

export const disk: Scenario = async (workspace, options) => {
  const count = Math.min(LINKS, options.links);
  const dataDir = workspace.folder("data");
  const yourl = new Yourl(workspace, { dataDir });
  const first = await yourl.serve();
  const { key } = await yourl.newAccount(first);
  await first.stop("SIGTERM");
  const empty = databaseBytes(dataDir);

  const second = await yourl.serve();
  await createLinks(new Api(second.url, key), count, proseLink);
  await second.stop("SIGTERM");
  const bytes = (databaseBytes(dataDir) - empty) / count;

  const kept = await new Api((await yourl.serve()).url, key).count({});
  if (kept !== count) throw new Error(`${kept} links are left of ${count}`);
  return [
    ...scaledDown("links", count, LINKS),
    { name: `A link with a ${URL_BYTES}-byte URL and a title`, value: `${whole(bytes)} bytes`, target: atMost(bytes, MOST_BYTES, " bytes") },
    { name: "The database with no links", value: `${whole(empty / 1000)} kB` },
  ];
};

/** With its write-ahead log, should a stop leave one. */
function databaseBytes(dataDir: string): number {
  const files = readdirSync(dataDir).filter((name) => name.startsWith("yourl.db"));
  if (files.length === 0) throw new Error(`${dataDir} has no database`);
  return sum(files.map((name) => statSync(join(dataDir, name)).size));
}
