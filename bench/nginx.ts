// The yardstick: nginx redirecting the same codes from a table, and recording nothing.

import { writeFileSync } from "node:fs";
import { join } from "node:path";

import type { Link } from "./api.ts";
import { HOST, type Server, startServer } from "./server.ts";
import type { Workspace } from "./workspace.ts";

interface TlsFiles {
  certificate: string;
  key: string;
}

export async function startNginx(workspace: Workspace, links: Link[], tls?: TlsFiles): Promise<Server> {
  const folder = workspace.folder("nginx");
  const file = join(folder, "nginx.conf");
  const server = await startServer(workspace, "nginx", "nginx", (port) => {
    writeFileSync(file, configuration(port, links, tls));
    return ["-e", "stderr", "-p", folder, "-c", file];
  });
  return tls ? { ...server, url: server.url.replace("http:", "https:") } : server;
}

function configuration(port: number, links: Link[], tls?: TlsFiles): string {
  // A map ignores letter case, and refuses two keys that differ in nothing else.
  const table = new Map(links.map((link) => [link.short_code.toLowerCase(), link.long_url]));
  return `
    daemon off;
    # One process, so that its CPU time is all of nginx's.
    master_process off;
    pid nginx.pid;
    events { worker_connections 1024; }
    http {
      access_log off;
      keepalive_requests 1000000000;
      # The built-in places are writable by root alone.
      ${["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`).join(" ")}
      map_hash_max_size 262144;
      map_hash_bucket_size 128;
      map $uri $destination {
        ${[...table].map(([code, url]) => `"/${code}" "${url}";`).join("\n")}
      }
      server {
        listen ${HOST}:${port}${tls ? " ssl" : ""};
        ${tls ? `ssl_protocols TLSv1.3; ssl_certificate "${tls.certificate}"; ssl_certificate_key "${tls.key}";` : ""}
        if ($destination) { return 302 $destination; }
        return 404;
      }
    }`;
}
