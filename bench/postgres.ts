// A new PostgreSQL with its default settings, started through `scripts/server`, and its yardstick, pgbench.

import { dirname, join } from "node:path";

import { cores } from "./machine.ts";
import { freePort, HOST } from "./server.ts";
import { startTestServer, type TestServer } from "./test-server.ts";
import type { Workspace } from "./workspace.ts";
import { CONNECTIONS } from "./wrk.ts";

export interface Postgres extends TestServer {
  /** The variables that put YouRL on it. */
  env: object;
  /** Runs one of its clients on the load's core, over TCP, in a database that YouRL does not use. */
  run: (client: "pgbench" | "psql", ...args: string[]) => Promise<string>;
}

const INSTALLED = process.env.POSTGRES ?? "";

/** Pinned, it shares the servers' core with YouRL, as SQLite does, so that neither store has a core of its own. */
export async function startPostgres(workspace: Workspace, { isPinned = true } = {}): Promise<Postgres> {
  const port = String(await freePort());
  // It never runs as root, so the workspace may be closed to it. The folder that it is installed in is not.
  const settings = { core: isPinned ? cores().server : undefined, env: { TMPDIR: dirname(INSTALLED) } };
  const server = await startTestServer(workspace, ["postgres", port], settings);
  const connection = `host=${HOST} port=${port} user=postgres dbname=postgres`;
  return {
    ...server,
    env: { YOURL_STORE: server.url },
    run: (client, ...args) => workspace.start(join(INSTALLED, "bin", client), [...args, connection], { core: cores().load }).finished,
  };
}

/** Transactions a second, from one thread and as many clients as wrk has. */
export async function pgbenchRate(postgres: Postgres, seconds: number, script: string): Promise<number> {
  // Connecting is left out of its rate but not of its time, so it gets a second more.
  const output = await postgres.run("pgbench", "--no-vacuum", `--client=${CONNECTIONS}`, `--time=${seconds + 1}`, script);
  const rate = Number(/^tps = ([\d.]+)/m.exec(output)?.[1]);
  if (!(rate > 0)) throw new Error(`pgbench gave no rate:\n${output}`);
  return rate;
}
