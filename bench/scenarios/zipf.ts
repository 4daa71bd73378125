// Redirects from a store far larger than the cache, against those of one hot link in the same server.

import { Api, type Link } from "../api.ts";
import { ClickCount } from "../clicks.ts";
import { filled, MOST_LINKS } from "../filled.ts";
import { knownLinks } from "../links.ts";
import { startNginx } from "../nginx.ts";
import { loadRival } from "../rival.ts";
import { atMost, type Scenario, scaledDown } from "../scenario.ts";
import { whole } from "../table.ts";
import { countFigures, efficiency, largest, playRounds, ratioFigures, sideBySide, takeCountedTurn, takeTurn } from "../turns.ts";
import { BEHIND_A_PROXY, crowd } from "../visitors.ts";
import { Wrk } from "../wrk.ts";

const GOAL = 0.35;
const MOST_MEGABYTES = 300;
// Until then its hit rate and its memory mean nothing. Merges get under way meanwhile, too.
const SECONDS_TO_FILL_THE_CACHE = 30;

export const zipf: Scenario = async (workspace, options) => {
  const count = options.links;
  const { yourl, key } = await filled(workspace, options.keep, count);
  const server = await yourl.serve(...BEHIND_A_PROXY);
  const clicks = new ClickCount(new Api(server.url, key), server.pid);
  const links = [...knownLinks(1)];
  const visitors = crowd();
  const ours = new Wrk(workspace, server, { kind: "zipf", count }, visitors);
  const hot = new Wrk(workspace, server, { kind: "each", links });
  // With one link nginx is at its cheapest, so this is the strictest yardstick.
  const nginx = new Wrk(workspace, await startNginx(workspace, links), { kind: "each", links });
  const rivalServer = options.rival && (await loadRival(workspace, options.rival, knownLinks(count), links[0] as Link));
  const rival = rivalServer && new Wrk(workspace, rivalServer, { kind: "zipf", count }, visitors);

  const play = async () => ({
    ours: await takeCountedTurn(ours, options.seconds, clicks),
    hot: await takeCountedTurn(hot, options.seconds, clicks),
    nginx: await takeTurn(nginx, options.seconds),
    rival: rival && (await takeTurn(rival, options.seconds)),
  });
  await takeCountedTurn(ours, SECONDS_TO_FILL_THE_CACHE, clicks);
  const rounds = await playRounds(options, play, 0);
  await server.stop("SIGTERM");

  const turns = rounds.map((round) => round.ours);
  const megabytes = (largest(turns, "anonymousMiB") * 2 ** 20) / 1e6;
  const shares = rounds.map((round) => efficiency(round.ours, round.nginx) / efficiency(round.hot, round.nginx));
  return [
    ...scaledDown("links", count, MOST_LINKS),
    ...ratioFigures("Efficiency / the hot link's", shares, GOAL),
    { name: "Most anonymous memory", value: `${whole(megabytes)} MB`, target: atMost(megabytes, MOST_MEGABYTES, " MB") },
    ...ratioFigures("Efficiency, against nginx with one link", rounds.map((round) => efficiency(round.ours, round.nginx))),
    ...sideBySide(rounds, options),
    ...countFigures(turns),
  ];
};
