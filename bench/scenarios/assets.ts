// What a browser downloads for the list of links, and what the largest other page adds to that.

import { atMost, type Scenario } from "../scenario.ts";
import { whole } from "../table.ts";
import { Yourl } from "../yourl.ts";

const LIST_FILES = ["app_bg.wasm", "app.js", "loader.js", "app.css"];
const MOST_KILOBYTES = 600;

export const assets: Scenario = async (workspace) => {
  const { url } = await new Yourl(workspace).serve();
  const path = /\/app\/assets\/\w+\//.exec(await (await fetch(url)).text())?.[0];
  if (path === undefined) throw new Error("the landing page names no assets");
  const folder = new URL(path, url);

  const list = await kilobytes(folder, LIST_FILES);
  const chunks = (await (await fetch(new URL("chunks.json", folder))).json()) as Record<string, string[]>;
  const pages = [];
  for (const [name, files] of Object.entries(chunks)) pages.push({ name, files, size: await kilobytes(folder, files) });
  const largest = pages.sort((a, b) => b.size - a.size)[0];
  if (largest === undefined) throw new Error("no page loads on demand");
  return [
    { name: "The list of links, after Brotli", value: `${whole(list)} kB`, target: atMost(list, MOST_KILOBYTES, " kB") },
    { name: `Added by the largest other page, ${largest.name}`, value: `${whole(largest.size)} kB in ${largest.files.length} files` },
  ];
};

async function kilobytes(folder: URL, files: string[]): Promise<number> {
  let bytes = 0;
  for (const file of files) {
    const { headers } = await fetch(new URL(file, folder), { method: "HEAD", headers: { "accept-encoding": "br" } });
    if (headers.get("content-encoding") !== "br") throw new Error(`${file} is not served with Brotli`);
    bytes += Number(headers.get("content-length") ?? NaN);
  }
  return bytes / 1000;
}
