// Learns from a worker's traces when each round of counting wrote to the store, which no metric tells.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

import { HOST } from "./server.ts";

export interface Round {
  /** Milliseconds, on the clock of `Date.now`. */
  began: number;
  ended: number;
  links: number;
}

export interface Rounds {
  /** The variables that make a worker report here. */
  env: object;
  /** Those that have been reported and not yet taken out. */
  finished: Round[];
}

/** The numbers of OTLP's fields. */
const FIELD = { resourceSpans: 1, scopeSpans: 2, spans: 2, name: 5, start: 7, end: 8, attributes: 9, key: 1, value: 2, text: 1, integer: 3 };

export async function followRounds(): Promise<Rounds> {
  const finished: Round[] = [];
  const server = createServer((request, response) => {
    buffer(request).then((body) => {
      finished.push(...roundsIn(body));
      response.writeHead(200, { "content-type": "application/x-protobuf", connection: "close" }).end();
    }, () => response.destroy());
  });
  await once(server.listen(0, HOST).unref(), "listening");
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://${HOST}:${(server.address() as AddressInfo).port}`,
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/protobuf",
    OTEL_TRACES_SAMPLER: "always_on",
    OTEL_BSP_SCHEDULE_DELAY: "50",
  };
  return { env, finished };
}

function roundsIn(request: Buffer): Round[] {
  const spans = [FIELD.resourceSpans, FIELD.scopeSpans, FIELD.spans].reduce((messages, field) => messages.flatMap((it) => valuesOf(it, field)), [request]);
  const first = (message: Buffer | undefined, field: number) => message && valuesOf(message, field)[0];
  return spans.filter((span) => String(first(span, FIELD.name)) === "counting round").map((span) => {
    const time = (field: number) => Number(first(span, field)?.readBigUInt64LE()) / 1e6;
    const links = first(valuesOf(span, FIELD.attributes).find((it) => String(first(it, FIELD.key)) === "links"), FIELD.value);
    const integer = first(links, FIELD.integer);
    return { began: time(FIELD.start), ended: time(FIELD.end), links: integer ? varint(integer, 0).value : Number(first(links, FIELD.text)) };
  });
}

/** The bytes of each value that one field of a protobuf message has. */
function valuesOf(message: Buffer, field: number): Buffer[] {
  const values = [];
  for (let at = 0; at < message.length; ) {
    const tag = varint(message, at);
    const next = varint(message, tag.end);
    const byWireType: Record<number, [number, number]> = {
      0: [tag.end, next.end],
      1: [tag.end, tag.end + 8],
      2: [next.end, next.end + next.value],
      5: [tag.end, tag.end + 4],
    };
    const [start, end] = byWireType[tag.value & 7] ?? [message.length, message.length];
    if (tag.value >> 3 === field) values.push(message.subarray(start, end));
    at = end;
  }
  return values;
}

function varint(bytes: Buffer, start: number): { value: number; end: number } {
  for (let value = 0, at = start; ; at++) {
    const byte = bytes[at] ?? 0;
    value += (byte & 127) * 128 ** (at - start);
    if (byte < 128) return { value, end: at + 1 };
  }
}
