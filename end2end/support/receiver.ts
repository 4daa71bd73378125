import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export const REACH_LOOPBACK = "--webhook-networks 127.0.0.1";

export interface Received {
  path: string;
  headers: Record<string, string>;
  body: string;
}

/** A server on loopback for webhooks to post to. It never answers at `/silent`. */
export class Receiver {
  readonly requests: Received[] = [];
  status = 200;

  private readonly server = createServer((request, response) => {
    void text(request).then((body) => {
      this.requests.push({ path: request.url ?? "", headers: request.headers as Record<string, string>, body });
      if (request.url !== "/silent") response.writeHead(this.status).end();
    }, () => response.destroy());
  });

  static async start(): Promise<Receiver> {
    const receiver = new Receiver();
    await once(receiver.server.listen(0, "127.0.0.1"), "listening");
    return receiver;
  }

  get host(): string {
    return `127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  url(path = "/"): string {
    return `http://${this.host}${path}`;
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }
}
