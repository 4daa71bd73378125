// The stores that YouRL can run on, each new, and free to use any core.

import { BIGTABLE, startEmulator } from "./fleet.ts";
import { startPostgres } from "./postgres.ts";
import { freePort } from "./server.ts";
import { startTestServer } from "./test-server.ts";
import { familyCpuSeconds } from "./usage.ts";
import type { Workspace } from "./workspace.ts";

export interface Engine {
  /** The variables that put YouRL on it. */
  env: object;
  /** Of all its processes. SQLite has none: its time is YouRL's. */
  cpuSeconds: () => number;
}

export const ENGINES = {
  sqlite: () => Promise.resolve({ env: {}, cpuSeconds: () => 0 }),
  postgres: async (workspace) => {
    const { env, pid } = await startPostgres(workspace, { isPinned: false });
    return { env, cpuSeconds: () => familyCpuSeconds(pid) };
  },
  bigtable: async (workspace) => {
    const { url, pid } = await startEmulator(workspace, "bigtable");
    return { env: { YOURL_STORE: BIGTABLE, BIGTABLE_EMULATOR_HOST: new URL(url).host }, cpuSeconds: () => familyCpuSeconds(pid) };
  },
  cassandra: async (workspace) => {
    const { url, pid } = await startTestServer(workspace, ["cassandra", String(await freePort())]);
    return { env: { YOURL_STORE: url }, cpuSeconds: () => familyCpuSeconds(pid) };
  },
} satisfies Record<string, (workspace: Workspace) => Promise<Engine>>;

export type EngineName = keyof typeof ENGINES;

/** Those that the variable ENGINES lists, or else all. */
export function chosenEngines(): EngineName[] {
  const known = Object.keys(ENGINES);
  const chosen = process.env.ENGINES ? process.env.ENGINES.split(",") : known;
  const unknown = chosen.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`ENGINES takes some of ${known.join()}, not "${unknown}"`);
  return [...new Set(chosen)] as EngineName[];
}
