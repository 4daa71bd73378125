// The binary under test, with one data folder and, unless told otherwise, default options.

import { Api } from "./api.ts";
import { HOST, type OwnServer, type Server, startServer } from "./server.ts";
import type { Started, Workspace } from "./workspace.ts";

export const OWNER = "bench@example.com";

export class Yourl {
  readonly #program = process.env.YOURL_BIN ?? "yourl";
  readonly #workspace: Workspace;
  readonly #env: object;

  constructor(workspace: Workspace, settings: { dataDir?: string; env?: object } = {}) {
    this.#workspace = workspace;
    this.#env = { ...settings.env, YOURL_CONFIG: "", YOURL_DATA_DIR: settings.dataDir ?? workspace.folder("data") };
  }

  async run(...args: string[]): Promise<string> {
    return (await this.start(...args).finished).trim();
  }

  start(...args: string[]): Started {
    return this.#workspace.start(this.#program, args, { env: this.#env });
  }

  serve(...options: string[]): Promise<OwnServer> {
    return this.#listen("serve", options);
  }

  work(...options: string[]): Promise<OwnServer> {
    return this.#listen("worker", options);
  }

  async clientFor(server: Server, email: string): Promise<Api> {
    return new Api(server.url, await this.run("key", "create", email));
  }

  /** An admin, since that tier has no quota and no rate limit. */
  async newAccount(server: Server, email = OWNER): Promise<Api> {
    await this.run("user", "add", email, "--admin");
    return this.clientFor(server, email);
  }

  async setPassword(email: string, password: string): Promise<void> {
    const args = ["user", "set", email, "--password-stdin"];
    await this.#workspace.start(this.#program, args, { env: this.#env, input: `${password}\n` }).finished;
  }

  #listen(command: string, options: string[]): Promise<OwnServer> {
    const args = (port: number) => [command, "--listen", `${HOST}:${port}`, ...options];
    return startServer(this.#workspace, "YouRL", this.#program, args, { env: this.#env });
  }
}
