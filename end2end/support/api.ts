import { DESKTOP } from "./browser.ts";

export interface Link {
  short_code: string;
  short_url: string;
  long_url: string;
  title: string | null;
  note: string | null;
  tags: string[];
  created_at: string;
  expires_at: string | null;
  is_active: boolean;
  click_count: number;
}

type NewLink = Partial<Pick<Link, "long_url" | "title" | "note" | "tags" | "expires_at">>;

/** The REST API, for setting a scene and for checking what a page has stored. */
export class Api {
  constructor(
    private readonly url: string,
    private readonly key: string,
  ) {}

  send(method: string, path: string, body?: object): Promise<Response> {
    return fetch(`${this.url}/api/v1/${path}`, {
      method,
      headers: { authorization: `Bearer ${this.key}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
    });
  }

  async shorten(alias: string, link: NewLink = {}): Promise<Link> {
    const long_url = `https://example.com/${encodeURIComponent(alias)}`;
    return (await this.succeed("POST", "shorten", { alias, long_url, ...link })).json() as Promise<Link>;
  }

  async link(code: string): Promise<Link> {
    return (await this.succeed("GET", linkPath(code))).json() as Promise<Link>;
  }

  /** The newest hundred. */
  async links(filter: Record<string, string> = {}): Promise<Link[]> {
    const query = new URLSearchParams({ limit: "100", ...filter });
    return ((await (await this.succeed("GET", `links?${query}`)).json()) as { links: Link[] }).links;
  }

  async edit(code: string, change: Partial<Link>): Promise<void> {
    await this.succeed("PATCH", linkPath(code), change);
  }

  async trash(code: string): Promise<void> {
    await this.succeed("POST", `${linkPath(code)}/trash`);
  }

  async delete(code: string): Promise<void> {
    await this.succeed("DELETE", linkPath(code));
  }

  /** Asks for a short link as a visitor would, without following it. */
  async visit(code: string, headers: Record<string, string> = {}): Promise<number> {
    const reply = await fetch(`${this.url}/${code}`, {
      redirect: "manual",
      headers: { "user-agent": DESKTOP.userAgent, ...headers },
    });
    await reply.arrayBuffer();
    return reply.status;
  }

  private async succeed(method: string, path: string, body?: object): Promise<Response> {
    const reply = await this.send(method, path, body);
    if (!reply.ok) throw new Error(`${method} ${path}: ${reply.status} ${await reply.text()}`);
    return reply;
  }
}

function linkPath(code: string): string {
  return `links/${encodeURIComponent(code)}`;
}
