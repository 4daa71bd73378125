// Links with text as varied as people's, and the same in every run. Numbered ones would flatter
// compression, and any index of words or letters.

import { createHash } from "node:crypto";

import type { Draft } from "./links.ts";

export const URL_BYTES = 70;
const CONSONANTS = "bcdfghklmnprstvw";
const VOWELS = "aeiou";
const TITLE_WORDS = 4;
const WORDS = Array.from({ length: 10_000 }, (_, rank) => word(rank, 2 + (rank % 3)));

/** It has the syllables of the others, but is longer than any. */
export const ABSENT_WORD = word(WORDS.length, 5);

/** The title has 27 bytes on average, and no cell needs quotes in CSV. */
export function proseLink(index: number): Draft {
  const bytes = createHash("sha512").update(`link ${index}`).digest();
  // Each word comes about as often as 1 / its rank.
  const words = Array.from({ length: 16 }, (_, at) => WORDS[Math.floor(WORDS.length ** (bytes.readUInt16LE(2 * at) / 2 ** 16))] as string);
  const title = words.splice(0, TITLE_WORDS).join(" ");
  const url = `https://${words.pop()}.example.com/${bytes.toString("hex", 32, 36)}/${words.join("-")}`;
  return { long_url: url.slice(0, URL_BYTES), title };
}

function word(seed: number, syllables: number): string {
  const bytes = createHash("sha256").update(`word ${seed}`).digest().subarray(0, syllables);
  return Array.from(bytes, (byte) => CONSONANTS.charAt(byte % CONSONANTS.length) + VOWELS.charAt(byte % VOWELS.length)).join("");
}
