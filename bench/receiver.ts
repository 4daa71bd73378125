// A program that takes webhooks' POSTs and counts their clicks. It answers a GET with its tally.
// Arguments: PORT

import { createServer } from "node:http";

import { HOST } from "./server.ts";

export interface Tally {
  /** In messages with distinct ids. */
  clicks: number;
  messages: number;
  bytes: number;
  /** Requests with an id that had come before. */
  repeats: number;
}

// It shares wrk's core, which parsing the JSON would take too much of.
const CLICK = Buffer.from('{"time":');

const tally: Tally = { clicks: 0, messages: 0, bytes: 0, repeats: 0 };
const seen = new Set<string>();

function take(id: string, body: Buffer): void {
  if (seen.has(id)) {
    tally.repeats++;
    return;
  }
  seen.add(id);
  tally.messages++;
  tally.bytes += body.length;
  for (let at = body.indexOf(CLICK); at >= 0; at = body.indexOf(CLICK, at + CLICK.length)) tally.clicks++;
}

// It never closes a connection, since a message that met a closing one would be put off.
createServer({ keepAliveTimeout: 0 }, (request, response) => {
  const id = request.headers["webhook-id"];
  if (request.method === "GET") return void response.end(JSON.stringify(tally));
  if (typeof id !== "string") return void response.writeHead(400).end();
  const chunks: Buffer[] = [];
  request.on("data", (chunk: Buffer) => chunks.push(chunk));
  request.on("end", () => {
    take(id, Buffer.concat(chunks));
    response.writeHead(204).end();
  });
}).listen(Number(process.argv[2]), HOST);
