// Runs the chosen scenarios and prints their figures. `scripts/bench` is the way in.

import { describeMachine } from "./machine.ts";
import { parseOptions } from "./options.ts";
import type { Scenario } from "./scenario.ts";
import { agents } from "./scenarios/agents.ts";
import { assets } from "./scenarios/assets.ts";
import { busy } from "./scenarios/busy.ts";
import { calls } from "./scenarios/calls.ts";
import { counting } from "./scenarios/counting.ts";
import { creates } from "./scenarios/creates.ts";
import { crowd } from "./scenarios/crowd.ts";
import { disk } from "./scenarios/disk.ts";
import { cassandraFailover } from "./scenarios/failover.ts";
import { groups } from "./scenarios/groups.ts";
import { idle } from "./scenarios/idle.ts";
import { imports, postgresImport } from "./scenarios/imports.ts";
import { lists } from "./scenarios/lists.ts";
import { postgres } from "./scenarios/postgres.ts";
import { redirects } from "./scenarios/redirects.ts";
import { replace } from "./scenarios/replace.ts";
import { reports } from "./scenarios/reports.ts";
import { rules } from "./scenarios/rules.ts";
import { scale } from "./scenarios/scale.ts";
import { search } from "./scenarios/search.ts";
import { soak } from "./scenarios/soak.ts";
import { tls } from "./scenarios/tls.ts";
import { unknown } from "./scenarios/unknown.ts";
import { visits } from "./scenarios/visits.ts";
import { webhooks } from "./scenarios/webhooks.ts";
import { zipf } from "./scenarios/zipf.ts";
import { formatTable, whole } from "./table.ts";
import { ONE_VISIT_A_CONNECTION } from "./visitors.ts";
import { Workspace } from "./workspace.ts";

const SHORT: Record<string, Scenario> = {
  hot: redirects({ links: 1, efficiency: 1.05 }),
  connections: redirects({ links: 1, visitors: ONE_VISIT_A_CONNECTION }),
  tls,
  spread: redirects({ links: 10_000, efficiency: 0.5 }),
  crowd,
  agents,
  webhooks,
  rules,
  unknown,
  creates,
  busy,
  reports,
  lists,
  idle,
  disk,
  assets,
  calls,
};
/** These run only when named. */
const LONG: Record<string, Scenario> = {
  groups,
  import: imports,
  visits,
  replace,
  search,
  scale,
  zipf,
  soak,
  postgres,
  "postgres-import": postgresImport,
  counting,
  "cassandra-failover": cassandraFailover,
};

function reportFailure(subject: string, error: unknown): void {
  console.error(`${subject}: ${error instanceof Error ? error.message : String(error)}`);
  process.exitCode = 1;
}

async function main(): Promise<void> {
  const scenarios = { ...SHORT, ...LONG };
  const defaults = { known: Object.keys(scenarios), scenarios: Object.keys(SHORT), keep: new Workspace().folder("kept") };
  const options = parseOptions(process.argv.slice(2), defaults);
  console.log(describeMachine());
  for (const [name, scenario] of Object.entries(scenarios)) {
    if (!options.scenarios.includes(name)) continue;
    console.error(`\n==> ${name}`);
    const began = performance.now();
    const workspace = new Workspace();
    try {
      console.log(`\n${formatTable(name, await scenario(workspace, options))}`);
    } catch (error) {
      reportFailure(`${name} FAILED`, error);
    } finally {
      await workspace.close();
    }
    console.error(`${name} took ${whole((performance.now() - began) / 1000)} s`);
  }
}

// Node runs exit handlers, which end the servers, only if the signal is handled.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(130));

await main().catch((error: unknown) => reportFailure("error", error));
