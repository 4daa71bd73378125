// Who asks for the links: one browser, or a crowd that is the same in every run.

import { createHash } from "node:crypto";

import type { Workspace } from "./workspace.ts";

/** A request's headers. */
export type Visitor = Record<string, string>;

/** The options with which YouRL believes the crowd's addresses. */
export const BEHIND_A_PROXY = ["--trusted-proxies", "127.0.0.1"];

export const WEBKIT = "AppleWebKit/537.36 (KHTML, like Gecko)";
const NAVIGATION = {
  Accept: "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,*/*;q=0.8",
  "Accept-Encoding": "gzip, deflate, br, zstd",
  "Sec-Fetch-Dest": "document",
  "Sec-Fetch-Mode": "navigate",
  "Sec-Fetch-Site": "cross-site",
  "Sec-Fetch-User": "?1",
  "Upgrade-Insecure-Requests": "1",
};

export const CHROME: Visitor = {
  ...NAVIGATION,
  "User-Agent": `Mozilla/5.0 (Windows NT 10.0; Win64; x64) ${WEBKIT} Chrome/140.0.0.0 Safari/537.36`,
  "Accept-Language": "en-US,en;q=0.9",
  Referer: "https://news.example.org/",
  "Sec-CH-UA": '"Chromium";v="140", "Not=A?Brand";v="24", "Google Chrome";v="140"',
  "Sec-CH-UA-Mobile": "?0",
  "Sec-CH-UA-Platform": '"Windows"',
};
export const ONE_VISITOR = [CHROME];
/** The server closes, so that TIME_WAIT falls on its one port and does not use up the client's. */
export const ONE_VISIT_A_CONNECTION = [{ ...CHROME, Connection: "close" }];

const CROWD = 3000;
const PHONES = ["SM-S918B", "SM-A546E", "SM-G991U", "Pixel 7", "Pixel 8 Pro", "CPH2451", "moto g84 5G", "2201117TG"];
const LANGUAGES = ["en-US,en;q=0.9", "en-GB,en;q=0.9", "de-DE,de;q=0.9,en;q=0.8", "pt-BR,pt;q=0.9", "ja,en;q=0.7"];
const REFERRERS = ["www.google.com", "t.co", "l.facebook.com", "www.linkedin.com", "www.reddit.com", "news.example.org"];
// First bytes of blocks that the five registries hand out. These addresses are only ever named in a header.
const BLOCKS = [24, 31, 41, 49, 62, 73, 81, 92, 103, 117, 126, 177, 186, 197, 201, 217];

/** Each has an address and a user agent of their own, and none is a bot. */
export function crowd(): Visitor[] {
  const byAgent = new Map<string, Visitor>();
  for (let number = 0; byAgent.size < CROWD; number++) {
    const bytes = createHash("sha512").update(String(number)).digest();
    let used = 0;
    const below = (limit: number) => bytes.readUInt16LE(2 * used++) % limit;
    const oneOf = <T>(choices: T[]) => choices[below(choices.length)] as T;
    const agent = oneOf(userAgents(below, oneOf(PHONES)));
    byAgent.set(agent, {
      ...NAVIGATION,
      "User-Agent": agent,
      "Accept-Language": oneOf(LANGUAGES),
      Referer: `https://${oneOf(REFERRERS)}/`,
      "X-Forwarded-For": [oneOf(BLOCKS), below(256), below(256), 1 + below(254)].join("."),
    });
  }
  return [...byAgent.values()];
}

/** One line for each, with tabs between the headers. */
export function writeVisitors(workspace: Workspace, visitors: Visitor[]): string {
  const line = (visitor: Visitor) => Object.entries(visitor).map(([name, value]) => `${name}: ${value}`);
  return workspace.file(visitors.map((visitor) => line(visitor).join("\t")).join("\n"));
}

function userAgents(below: (limit: number) => number, phone: string): string[] {
  const major = 118 + below(24);
  const build = `${major}.0.${6000 + below(1400)}.${below(200)}`;
  const [ios, minor] = [15 + below(4), below(7)];
  const apple = `OS ${ios}_${minor} like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko)`;
  const android = `Linux; Android ${11 + below(5)}; ${phone}`;
  return [
    `(Windows NT 10.0; Win64; x64) ${WEBKIT} Chrome/${build} Safari/537.36`,
    `(Windows NT 10.0; Win64; x64) ${WEBKIT} Chrome/${major}.0.0.0 Safari/537.36 Edg/${build}`,
    `(Windows NT 10.0; Win64; x64; rv:${major}.0) Gecko/20100101 Firefox/${major}.0`,
    `(Macintosh; Intel Mac OS X 10_15_7) ${WEBKIT} Chrome/${build} Safari/537.36`,
    `(X11; Linux x86_64) ${WEBKIT} Chrome/${build} Safari/537.36`,
    `(${android}) ${WEBKIT} Chrome/${build} Mobile Safari/537.36`,
    `(${android}) ${WEBKIT} SamsungBrowser/${23 + minor}.0 Chrome/${major}.0.0.0 Mobile Safari/537.36`,
    `(${android}; wv) ${WEBKIT} Version/4.0 Chrome/${build} Mobile Safari/537.36 [FB_IAB/FB4A;FBAV/${major + 340}.0.0.${minor};]`,
    `(iPhone; CPU iPhone ${apple} Version/${ios}.${minor} Mobile/15E148 Safari/604.1`,
    `(iPhone; CPU iPhone ${apple} CriOS/${build} Mobile/15E148 Safari/604.1`,
    `(iPad; CPU ${apple} Version/${ios}.${minor} Mobile/15E148 Safari/604.1`,
  ].map((rest) => `Mozilla/5.0 ${rest}`);
}
