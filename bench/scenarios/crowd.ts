// Efficiency with many links and visitors, from the first request of a server that has just started.
// Each round starts it anew, so each pays for every user agent's first sight and every first cache miss.

import { Api, type Link } from "../api.ts";
import { ClickCount } from "../clicks.ts";
import { createLinks } from "../links.ts";
import { startNginx } from "../nginx.ts";
import { loadRival } from "../rival.ts";
import { type Scenario, scaledDown } from "../scenario.ts";
import type { Server } from "../server.ts";
import { countFigures, efficiency, playRounds, ratioFigures, ROUNDS_TO_A_MERGE, sideBySide, takeCountedTurn, takeTurn } from "../turns.ts";
import { untilIdle } from "../usage.ts";
import { BEHIND_A_PROXY, crowd as newCrowd } from "../visitors.ts";
import { Wrk } from "../wrk.ts";
import { Yourl } from "../yourl.ts";

const LINKS = 10_000;
const GOAL = 0.85;
const TURNS_A_ROUND = 2;

export const crowd: Scenario = async (workspace, options) => {
  const yourl = new Yourl(workspace);
  let server = await yourl.serve();
  const api = await yourl.newAccount(server);
  const links = await createLinks(api, Math.min(LINKS, options.links));
  const visitors = newCrowd();
  const wrk = (server: Server) => new Wrk(workspace, server, { kind: "each", links }, visitors);
  const ours = wrk(server);
  const nginx = wrk(await startNginx(workspace, links));
  const rival = options.rival && wrk(await loadRival(workspace, options.rival, links, links[0] as Link));

  let stragglers = 0;
  const play = async () => {
    await server.stop("SIGTERM");
    ours.server = server = await yourl.serve(...BEHIND_A_PROXY);
    await untilIdle(server.pid);
    const clicks = new ClickCount(new Api(server.url, api.key), server.pid);
    clicks.stragglers = stragglers;
    const round = {
      ours: await takeCountedTurn(ours, options.seconds, clicks),
      nginx: await takeTurn(nginx, options.seconds),
      warm: await takeCountedTurn(ours, options.seconds, clicks),
      rival: rival && (await takeTurn(rival, options.seconds)),
    };
    stragglers = clicks.stragglers;
    return round;
  };
  // The dropped rounds warm no measured server. They leave clicks in the store, so that merges have their full cost.
  const rounds = await playRounds(options, play, ROUNDS_TO_A_MERGE / TURNS_A_ROUND);
  const efficiencies = (which: "ours" | "warm") => rounds.map((round) => efficiency(round[which], round.nginx));
  return [
    ...scaledDown("links", links.length, LINKS),
    ...ratioFigures(`Efficiency in a server's first ${options.seconds} s`, efficiencies("ours"), GOAL),
    ...ratioFigures(`Efficiency in its next ${options.seconds} s`, efficiencies("warm")),
    ...sideBySide(rounds, options),
    ...countFigures(rounds.flatMap((round) => [round.ours, round.warm])),
  ];
};
