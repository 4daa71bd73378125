// Efficiency: nginx's CPU time for a redirect divided by ours, the counting of the click included.

import type { Link } from "../api.ts";
import { ClickCount } from "../clicks.ts";
import { createLinks } from "../links.ts";
import { startNginx } from "../nginx.ts";
import { loadRival } from "../rival.ts";
import { type Scenario, scaledDown } from "../scenario.ts";
import type { Server } from "../server.ts";
import { countFigures, efficiency, playRounds, ratioFigures, ROUNDS_TO_A_MERGE, sideBySide, takeCountedTurn, takeTurn } from "../turns.ts";
import type { Visitor } from "../visitors.ts";
import { Wrk } from "../wrk.ts";
import { Yourl } from "../yourl.ts";

export function redirects(goal: { links: number; efficiency?: number; visitors?: Visitor[] }): Scenario {
  return async (workspace, options) => {
    const yourl = new Yourl(workspace);
    const server = await yourl.serve();
    const api = await yourl.newAccount(server);
    const links = await createLinks(api, Math.min(goal.links, options.links));
    const wrk = (server: Server) => new Wrk(workspace, server, { kind: "each", links }, goal.visitors);
    const ours = wrk(server);
    const nginx = wrk(await startNginx(workspace, links));
    const rival = options.rival && wrk(await loadRival(workspace, options.rival, links, links[0] as Link));
    const clicks = new ClickCount(api, server.pid);

    const play = async () => ({
      ours: await takeCountedTurn(ours, options.seconds, clicks),
      nginx: await takeTurn(nginx, options.seconds),
      rival: rival && (await takeTurn(rival, options.seconds)),
    });
    const rounds = await playRounds(options, play, links.length > 1 ? ROUNDS_TO_A_MERGE : 1);
    const efficiencies = rounds.map((round) => efficiency(round.ours, round.nginx));
    return [
      ...scaledDown("links", links.length, goal.links),
      ...ratioFigures("Efficiency in the median round", efficiencies, goal.efficiency),
      ...sideBySide(rounds, options),
      ...countFigures(rounds.map((round) => round.ours)),
    ];
  };
}
