// The links that scenarios use: made through REST, or written to a file for an import.

import { createHash } from "node:crypto";
import { appendFileSync } from "node:fs";

import type { Api, Link } from "./api.ts";
import { whole } from "./table.ts";
import type { Workspace } from "./workspace.ts";

export interface Draft {
  long_url: string;
  title: string;
}

/** A known link's code, from its number, as Lua's `format` takes it. */
export const KNOWN_CODE_FORMAT = "k%08d";
// The store commits in groups, so many clients at once fill it far sooner than one.
const CLIENTS = 64;
const CHARS_IN_A_WRITE = 1 << 20;

export async function createLinks(api: Api, count: number, draft: (index: number) => Draft = article): Promise<Link[]> {
  console.error(`Creating links: ${whole(count)}`);
  const links: Link[] = [];
  let next = 0;
  const client = async () => {
    while (next < count) links.push(await api.shorten(draft(next++)));
  };
  await Promise.all(Array.from({ length: CLIENTS }, client));
  return links;
}

/** Links whose codes a load generator can compute. */
export function* knownLinks(count: number): Generator<Link> {
  for (let index = 0; index < count; index++) yield knownLink(index);
}

/** The same links in no order, and in the same one in every run. */
export function* shuffledLinks(count: number): Generator<Link> {
  const undrawn = Uint32Array.from({ length: count }, (_, index) => index);
  for (let left = count; left > 0; left--) {
    const place = createHash("sha256").update(String(left)).digest().readUIntLE(0, 6) % left;
    yield knownLink(undrawn[place] as number);
    undrawn[place] = undrawn[left - 1] as number;
  }
}

/** Returns the file's path. No cell needs quotes. */
export function writeCsv(workspace: Workspace, links: Iterable<Link>): string {
  const file = workspace.file("short_code,long_url\n");
  let rows = "";
  for (const link of links) {
    rows += `${link.short_code},${link.long_url}\n`;
    if (rows.length < CHARS_IN_A_WRITE) continue;
    appendFileSync(file, rows);
    rows = "";
  }
  appendFileSync(file, rows);
  return file;
}

export function knownCode(index: number): string {
  return KNOWN_CODE_FORMAT.replace("%08d", padded(index));
}

function knownLink(index: number): Link {
  return { short_code: knownCode(index), long_url: destination(padded(index)) };
}

function article(index: number): Draft {
  return { long_url: destination(padded(index)), title: `Article ${padded(index)}` };
}

/** All have one length, which `Wrk.load` relies on. */
function destination(number: string): string {
  return `https://example.com/articles/${number}?utm_source=newsletter`;
}

function padded(number: number): string {
  return String(number).padStart(8, "0");
}
