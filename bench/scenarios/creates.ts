// Durable creates from 64 clients, against nginx's rate of redirects.

import { Api } from "../api.ts";
import { createLinks } from "../links.ts";
import { startNginx } from "../nginx.ts";
import { median } from "../samples.ts";
import type { Figure, Scenario } from "../scenario.ts";
import { whole } from "../table.ts";
import { playRounds, ratioFigures } from "../turns.ts";
import { untilIdle } from "../usage.ts";
import { rate, Wrk } from "../wrk.ts";
import { Yourl } from "../yourl.ts";

const GOAL = 0.06;
const PAGE = { limit: "200" };

export const creates: Scenario = async (workspace, options) => {
  const yourl = new Yourl(workspace);
  const server = await yourl.serve();
  const api = await yourl.newAccount(server);
  const links = await createLinks(api, 1);
  const ours = new Wrk(workspace, server, { kind: "create", key: api.key });
  const nginx = new Wrk(workspace, await startNginx(workspace, links), { kind: "each", links });

  let acknowledged = links.length;
  const rounds = await playRounds(options, async () => {
    await untilIdle(server.pid);
    const round = { nginx: await nginx.load(options.seconds), ours: await ours.load(options.seconds) };
    acknowledged += round.ours.answered;
    return round;
  });
  await server.stop("SIGKILL");
  const kept = await checkLinksKept(new Api((await yourl.serve()).url, api.key), acknowledged);

  const rateOf = (who: "ours" | "nginx") => whole(median(rounds.map((round) => rate(round[who]))));
  return [
    ...ratioFigures("Creates / nginx's redirects", rounds.map((round) => rate(round.ours) / rate(round.nginx)), GOAL),
    { name: "Creates a second", value: `${rateOf("ours")} (nginx's redirects ${rateOf("nginx")})` },
    { name: "p99 in the median round, ms", value: median(rounds.map((round) => round.ours.p99Ms)).toFixed(1) },
    kept,
  ];
};

/** For a server that has been killed and started again. */
export async function checkLinksKept(api: Api, acknowledged: number): Promise<Figure> {
  let page = await api.links(PAGE);
  let count = page.links.length;
  while (page.next_cursor !== null) {
    page = await api.links({ ...PAGE, cursor: page.next_cursor });
    count += page.links.length;
  }
  if (count < acknowledged) throw new Error(`${count} links are left of ${acknowledged} that were acknowledged`);
  return { name: "Links after SIGKILL / acknowledged", value: `${whole(count)} / ${whole(acknowledged)}` };
}
