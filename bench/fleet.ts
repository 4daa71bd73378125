// The Bigtable and Pub/Sub emulators, started through `scripts/emulator`.

import { join } from "node:path";

import { type OwnServer, startServer } from "./server.ts";
import type { Workspace } from "./workspace.ts";

const EMULATOR = join(import.meta.dirname, "../scripts/emulator");
const UNAVAILABLE = 69;
export const BIGTABLE = "bigtable://demo-yourl/yourl-links";

/** The variables that put YouRL on the emulators, or nothing if this machine lacks them. */
export async function startEmulators(workspace: Workspace): Promise<object | undefined> {
  for (const kind of ["bigtable", "pubsub"]) {
    const { child, finished } = workspace.start(EMULATOR, [kind, "--prepare"]);
    try {
      await finished;
    } catch (error) {
      if (child.exitCode === UNAVAILABLE) return undefined;
      throw error;
    }
  }
  const start = async (kind: string) => new URL((await startEmulator(workspace, kind)).url).host;
  return {
    BIGTABLE_EMULATOR_HOST: await start("bigtable"),
    PUBSUB_EMULATOR_HOST: await start("pubsub"),
    YOURL_STORE: BIGTABLE,
    YOURL_QUEUE: "pubsub://demo-yourl/clicks",
  };
}

export function startEmulator(workspace: Workspace, kind: string): Promise<OwnServer> {
  return startServer(workspace, kind, EMULATOR, (port) => [kind, String(port)], { core: undefined, hasChildren: true });
}
