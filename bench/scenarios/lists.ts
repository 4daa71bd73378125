// A list's first page must not slow as the account grows, and a search must cost little more than a scan.

import type { Api, Query } from "../api.ts";
import { createLinks } from "../links.ts";
import type { Scenario } from "../scenario.ts";
import { whole } from "../table.ts";
import { compareTimes } from "../timing.ts";
import { Yourl } from "../yourl.ts";

const FEW = 1000;
const MANY = 100_000;
const PAGES_A_ROUND = 20;
// Both are longer than a generated code, so neither can match one by chance.
const OLDEST_TITLE = "Lighthouse";
const ABSENT_TEXT = "Windjammer";

export const lists: Scenario = async (workspace, { rounds }) => {
  const yourl = new Yourl(workspace);
  const server = await yourl.serve();
  const small = await yourl.newAccount(server, "small@example.com");
  const large = await yourl.newAccount(server, "large@example.com");
  await large.shorten({ long_url: "https://example.com/first", title: OLDEST_TITLE });
  await createLinks(small, FEW);
  await createLinks(large, MANY - 1);

  const searchAgainstScan = (name: string, q: string, matches: number) =>
    compareTimes({
      name: `${name} / bare scan`,
      measured: () => findAll(large, { q }, matches),
      // No link is paused, so this reads the same index to its end and compares no text.
      baseline: () => findAll(large, { state: "paused" }, 0),
      pairs: rounds,
      largestRatio: 2,
    });

  return [
    await compareTimes({
      name: `First page, ${whole(MANY)} / ${whole(FEW)} links`,
      measured: () => large.links(),
      baseline: () => small.links(),
      pairs: rounds * PAGES_A_ROUND,
      largestRatio: 1.5,
    }),
    await searchAgainstScan("Search for the oldest link", OLDEST_TITLE, 1),
    await searchAgainstScan("Search that finds nothing", ABSENT_TEXT, 0),
  ];
};

export async function findAll(api: Api, query: Query, expected: number): Promise<void> {
  let page = await api.links(query);
  let found = page.links.length;
  while (page.next_cursor !== null && found <= expected) {
    page = await api.links({ ...query, cursor: page.next_cursor });
    found += page.links.length;
  }
  if (found !== expected) {
    throw new Error(`${JSON.stringify(query)} found ${found} links, not ${expected}`);
  }
}
