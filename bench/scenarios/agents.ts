// The CPU time that a user agent never seen before adds to a click. In-app browsers make nearly every one new.

import { createHash } from "node:crypto";

import { ClickCount } from "../clicks.ts";
import { visitExactly } from "../exact.ts";
import { median, quantile } from "../samples.ts";
import { atMost, type Scenario } from "../scenario.ts";
import { playRounds } from "../turns.ts";
import { cpuSeconds } from "../usage.ts";
import { CHROME, WEBKIT } from "../visitors.ts";
import { Yourl } from "../yourl.ts";

// CPU time is read in ticks of 10 ms, which is 2 µs for each of these.
const CLICKS_A_TURN = 5000;
/** All that YouRL reads of one. */
const LONGEST_BYTES = 512;

const KINDS = [
  { name: "a usual browser's", agent: usual, mostMicroseconds: 25 },
  { name: "Instagram's", agent: instagram, mostMicroseconds: 100 },
  { name: `one of ${LONGEST_BYTES} bytes`, agent: longest, mostMicroseconds: 100 },
];

export const agents: Scenario = async (workspace, options) => {
  const yourl = new Yourl(workspace);
  const server = await yourl.serve();
  const api = await yourl.newAccount(server);
  const { short_code: code } = await api.shorten({ long_url: "https://example.com/" });
  const clicks = new ClickCount(api, server.pid);

  let serial = 0;
  const microseconds = async (agent: (serial: number) => string) => {
    const visits = Array.from({ length: CLICKS_A_TURN }, () => ({ code, visitor: { ...CHROME, "User-Agent": agent(++serial) } }));
    const before = cpuSeconds(server.pid);
    await visitExactly(server, clicks, visits);
    return ((cpuSeconds(server.pid) - before) * 1e6) / CLICKS_A_TURN;
  };
  const rounds = await playRounds(options, async () => {
    const known = await microseconds(() => usual(0));
    const added = [];
    for (const { agent } of KINDS) added.push((await microseconds(agent)) - known);
    return { known, added };
  });

  return [
    ...KINDS.flatMap(({ name, mostMicroseconds }, index) => {
      const added = rounds.map((round) => round.added[index] as number);
      const at = (share: number) => quantile(added, share).toFixed(0);
      return [
        { name: `Added by a new user agent: ${name}`, value: `${at(0.5)} µs`, target: atMost(median(added), mostMicroseconds, " µs") },
        { name: "  middle half of rounds; all", value: `${at(0.25)} to ${at(0.75)}; ${at(0)} to ${at(1)}` },
      ];
    }),
    { name: "A whole click with a known one", value: `${median(rounds.map((round) => round.known)).toFixed(0)} µs` },
  ];
};

function usual(serial: number): string {
  return `Mozilla/5.0 (Windows NT 10.0; Win64; x64) ${WEBKIT} Chrome/${build(serial)} Safari/537.36`;
}

function instagram(serial: number): string {
  const webView = `Mozilla/5.0 (Linux; Android 14; SM-S918B Build/UP1A.231005.007; wv) ${WEBKIT} Version/4.0 Chrome/${build(serial)} Mobile Safari/537.36`;
  return `${webView} Instagram 395.0.0.42.165 Android (34/14; 450dpi; 1080x2340; samsung; SM-S918B; dm3q; qcom; en_US; ${700_000_000 + serial}; IABMV/1)`;
}

/** Filled up with further products, whose letters differ too. */
function longest(serial: number): string {
  const products = createHash("shake256", { outputLength: LONGEST_BYTES / 2 }).update(String(serial)).digest("hex");
  return `${instagram(serial)}${products.replace(/(.{8})(.{4})/g, " X$1/$2")}`.slice(0, LONGEST_BYTES - 1).padEnd(LONGEST_BYTES, "0");
}

function build(serial: number): string {
  return `140.0.${6000 + Math.floor(serial / 200)}.${serial % 200}`;
}
