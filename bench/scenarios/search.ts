// A search, and the order by clicks, must slow far less than the workspace grows.

import type { Api } from "../api.ts";
import { ClickCount } from "../clicks.ts";
import { visitExactly } from "../exact.ts";
import { knownCode } from "../links.ts";
import { ABSENT_WORD, proseLink } from "../prose.ts";
import { type Scenario, scaledDown } from "../scenario.ts";
import { whole } from "../table.ts";
import { compareTimes } from "../timing.ts";
import { CHROME } from "../visitors.ts";
import type { Workspace } from "../workspace.ts";
import { OWNER, Yourl } from "../yourl.ts";
import { findAll } from "./lists.ts";

const MANY = 200_000;
const FACTOR = 10;
const LARGEST_RATIO = 3;
const CLICKED_SHARE = 0.2;
const MOST_CLICKS = 1000;
const PAGE = 50;
// A prime above any number of links, so that ranks map to links one to one, far apart in the store.
const STRIDE = 15_485_863;

interface Account {
  api: Api;
  /** The clicks of each link that has any, the most first. */
  clicked: Map<string, number>;
}

export const search: Scenario = async (workspace, options) => {
  const many = Math.min(MANY, options.links);
  const few = Math.ceil(many / FACTOR);
  const [small, large] = [await serve(workspace, few), await serve(workspace, many)];
  const compare = (name: string, ask: (account: Account) => Promise<void>) =>
    compareTimes({
      name: `${name}, ${whole(many)} / ${whole(few)} links`,
      measured: () => ask(large),
      baseline: () => ask(small),
      pairs: options.rounds,
      largestRatio: LARGEST_RATIO,
    });
  return [
    ...scaledDown("links", many, MANY),
    await compare("Search that finds nothing", ({ api }) => findAll(api, { q: ABSENT_WORD }, 0)),
    await compare("First page by clicks", readMostClicked),
  ];
};

async function serve(workspace: Workspace, links: number): Promise<Account> {
  console.error(`Importing and clicking ${whole(links)} links`);
  const yourl = new Yourl(workspace, { dataDir: workspace.folder(`data-${links}`) });
  const rows = Array.from({ length: links }, (_, index) => {
    const { long_url, title } = proseLink(index);
    return `${knownCode(index)},${long_url},${title}\n`;
  });
  await yourl.run("user", "add", OWNER, "--admin");
  await yourl.run("import", workspace.file(`short_code,long_url,title\n${rows.join("")}`), "--owner", OWNER, "--refused", workspace.file());
  const server = await yourl.serve();
  const api = await yourl.clientFor(server, OWNER);

  const clicked = new Map<string, number>();
  for (let rank = 1; rank <= links * CLICKED_SHARE; rank++) clicked.set(knownCode((rank * STRIDE) % links), Math.ceil(MOST_CLICKS / rank));
  const visits = [...clicked].flatMap(([code, clicks]) => Array.from({ length: clicks }, () => ({ code, visitor: CHROME })));
  await visitExactly(server, new ClickCount(api, server.pid), visits);

  // Finding nothing proves little unless the same search can find something, at either end.
  for (const index of [0, links - 1]) await findAll(api, { q: proseLink(index).long_url.slice(10, -10) }, 1);
  return { api, clicked };
}

async function readMostClicked({ api, clicked }: Account): Promise<void> {
  const { links } = await api.links({ order: "clicks", limit: String(PAGE) });
  const most = clicked.values();
  const wrong = links.find((link) => link.click_count !== (most.next().value ?? 0) || link.click_count !== (clicked.get(link.short_code) ?? 0));
  if (wrong) throw new Error(`the order by clicks has ${wrong.short_code} out of place, with ${wrong.click_count} clicks`);
  if (links.length < Math.min(PAGE, clicked.size)) throw new Error(`the first page by clicks has only ${links.length} links`);
}
