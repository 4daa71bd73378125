// `hot` over TLS with kept connections, beside nginx with the same certificate and cipher.

import { readFileSync } from "node:fs";

import { Api } from "../api.ts";
import { ClickCount } from "../clicks.ts";
import { createLinks } from "../links.ts";
import { startNginx } from "../nginx.ts";
import type { Scenario } from "../scenario.ts";
import { freePort, HOST, type Server } from "../server.ts";
import { countFigures, efficiency, playRounds, ratioFigures, sideBySide, takeCountedTurn, takeTurn } from "../turns.ts";
import type { Workspace } from "../workspace.ts";
import { Wrk } from "../wrk.ts";
import { Yourl } from "../yourl.ts";

const EFFICIENCY = 0.85;

export const tls: Scenario = async (workspace, options) => {
  const files = await makeCertificate(workspace);
  const address = `${HOST}:${await freePort()}`;
  const url = `https://${address}`;
  const yourl = new Yourl(workspace);
  const plain = await yourl.serve("--https-listen", address, "--base-url", url, "--tls-cert", files.certificate, "--tls-key", files.key);
  const server = { ...plain, url };
  const api = new Api(url, (await yourl.newAccount(plain)).key, readFileSync(files.certificate));
  const links = await createLinks(api, 1);
  const ours = new Wrk(workspace, server, { kind: "each", links });
  const nginx = new Wrk(workspace, await startNginx(workspace, links, files), { kind: "each", links });
  const clicks = new ClickCount(api, server.pid);

  const [cipher, nginxCipher] = [await cipherOf(workspace, server), await cipherOf(workspace, nginx.server)];
  if (cipher !== nginxCipher) throw new Error(`YouRL chose ${cipher}, but nginx ${nginxCipher}`);

  const rounds = await playRounds(options, async () => ({
    ours: await takeCountedTurn(ours, options.seconds, clicks),
    nginx: await takeTurn(nginx, options.seconds),
  }));
  const efficiencies = rounds.map((round) => efficiency(round.ours, round.nginx));
  return [
    { name: "Protocol and cipher of both", value: cipher },
    ...ratioFigures("Efficiency in the median round", efficiencies, EFFICIENCY),
    ...sideBySide(rounds, { ...options, rival: undefined }),
    ...countFigures(rounds.map((round) => round.ours)),
  ];
};

async function makeCertificate(workspace: Workspace) {
  const files = { certificate: workspace.file(), key: workspace.file() };
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=bench -addext subjectAltName=IP:${HOST}`;
  await workspace.start("openssl", [...request.split(" "), "-out", files.certificate, "-keyout", files.key]).finished;
  return files;
}

/** What a server agrees on with OpenSSL's defaults, which are wrk's too. */
async function cipherOf(workspace: Workspace, server: Server): Promise<string> {
  const output = await workspace.start("openssl", ["s_client", "-connect", new URL(server.url).host]).finished;
  const agreed = /^New, (TLS\S+), Cipher is (\S+)/m.exec(output);
  if (!agreed) throw new Error(`${server.name} agreed on no cipher`);
  return agreed.slice(1).join(", ");
}
