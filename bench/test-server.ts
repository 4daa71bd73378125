// One of the servers of `scripts/server`.

import { once } from "node:events";
import { join } from "node:path";

import type { Settings, Workspace } from "./workspace.ts";

export interface TestServer {
  /** What to give YouRL. */
  url: string;
  /** That of the script, whose child the server is. */
  pid: number;
  ended: Promise<unknown>;
  stop: () => Promise<unknown>;
}

const SERVER = join(import.meta.dirname, "../scripts/server");

export async function startTestServer(workspace: Workspace, args: string[], settings: Settings = {}): Promise<TestServer> {
  const { child, finished } = workspace.start(SERVER, args, { cleansUp: true, ...settings });
  const url = String(await Promise.race([finished, child.stdout && once(child.stdout, "data")])).trim();
  if (child.pid === undefined || url === "") throw new Error(`${args.join(" ")} did not start`);
  const ended = Promise.allSettled([finished]);
  const stop = () => {
    child.kill("SIGTERM");
    return ended;
  };
  return { url, pid: child.pid, ended, stop };
}
