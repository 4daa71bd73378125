import { readFile } from "node:fs/promises";
import type { Locator } from "@playwright/test";

/** Clicks `control`, and reads the file that the browser then saves. */
export async function download(control: Locator, encoding: BufferEncoding = "utf8"): Promise<{ name: string; content: string }> {
  const [file] = await Promise.all([control.page().waitForEvent("download"), control.click()]);
  return { name: file.suggestedFilename(), content: await readFile(await file.path(), encoding) };
}
