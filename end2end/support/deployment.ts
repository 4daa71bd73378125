import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Process } from "./process.ts";

export const ROOT = resolve(import.meta.dirname, "../..");
const BINARY = resolve(process.env.YOURL_BIN ?? join(ROOT, "target/debug/yourl"));
const LISTENING = /listening address=(\S+)\s/;

export interface Server {
  url: string;
  /** The one-time link that a server with no user prints. */
  setupLink(): Promise<string>;
  stop(): Promise<void>;
  /** Kills the process, and starts another at the same address. */
  crashAndRestart(): Promise<void>;
}

/** One temporary data folder, and the `yourl` processes on it. */
export class Deployment {
  private readonly folder = mkdtempSync(join(tmpdir(), "yourl-end2end-"));
  private readonly processes: Process[] = [];
  /** The whole environment, so that a developer's own settings cannot reach a test. */
  readonly env: NodeJS.ProcessEnv = { YOURL_CONFIG: "", YOURL_DATA_DIR: join(this.folder, "data"), YOURL_LOG_FORMAT: "text" };

  start(args: string[], input = ""): Process {
    const started = new Process(BINARY, args, this.env, input);
    this.processes.push(started);
    return started;
  }

  async run(args: string[], input = ""): Promise<string> {
    return (await this.start(args, input).result()).trim();
  }

  async serve(...options: string[]): Promise<Server> {
    const listen = (address: string): Process =>
      this.start(["serve", "--listen", address, "--allow-private-destinations", ...options]);
    let server = listen("127.0.0.1:0");
    const address = await server.printed(LISTENING);
    return {
      url: `http://${address}`,
      setupLink: () => server.printed(/(\S+\/app\/setup\?token=\S+)\s/),
      stop: () => server.stop(),
      crashAndRestart: async () => {
        await server.kill();
        server = listen(address);
        await server.printed(LISTENING);
      },
    };
  }

  get log(): string {
    return this.processes.map((process) => process.output).join("\n");
  }

  async remove(): Promise<void> {
    await Promise.all(this.processes.map((process) => process.stop()));
    rmSync(this.folder, { recursive: true, force: true });
  }
}
