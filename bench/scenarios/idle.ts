// The memory of a small server, once it has counted a few clicks.

import { ClickCount } from "../clicks.ts";
import { visitExactly } from "../exact.ts";
import { createLinks } from "../links.ts";
import { atMost, type Scenario } from "../scenario.ts";
import { whole } from "../table.ts";
import { memory } from "../usage.ts";
import { BEHIND_A_PROXY, crowd } from "../visitors.ts";
import { Yourl } from "../yourl.ts";

const LINKS = 4;
const VISITORS = 5;
const MOST_MEBIBYTES = 30;

export const idle: Scenario = async (workspace) => {
  const yourl = new Yourl(workspace);
  const server = await yourl.serve(...BEHIND_A_PROXY);
  const api = await yourl.newAccount(server);
  const visitors = crowd().slice(0, VISITORS);
  const visits = (await createLinks(api, LINKS)).flatMap((link) => visitors.map((visitor) => ({ code: link.short_code, visitor })));
  await visitExactly(server, new ClickCount(api, server.pid), visits);

  const { anonymousMiB, fileMiB } = memory(server.pid);
  return [
    {
      name: `Anonymous memory after ${visits.length} clicks`,
      value: `${anonymousMiB.toFixed(1)} MiB`,
      target: atMost(anonymousMiB, MOST_MEBIBYTES, " MiB"),
    },
    { name: "File cache mapped", value: `${whole(fileMiB)} MiB` },
  ];
};
