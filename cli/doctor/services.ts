/** What jobs need besides an engine: the sandbox, Redis and the registered servers. */

import { spawnSync } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { CohortError, messageOf } from "../../lib/errors.ts";
import { counted } from "../../lib/figures.ts";
import { Connection, isTrouble } from "../../lib/pools/connection.ts";
import { locatePool } from "../../lib/pools/pool.ts";
import { LANGUAGES } from "../../lib/sandbox/program.ts";
import { Sandbox } from "../../lib/sandbox/sandbox.ts";
import {
  locateServer,
  registeredServers,
  type Servers,
} from "../../lib/servers/registry.ts";
import { Link } from "../../lib/transport/redis/link.ts";
import { parseRedisUrl } from "../../lib/transport/redis/url.ts";
import {
  type Check,
  check,
  failed,
  ok,
  skipped,
  type Verdict,
  warning,
} from "./check.ts";

const PATIENCE_MS = 20_000;

/** Only rewards and environments that run code need it, so a fault is a warning. */
export async function examineSandbox(): Promise<Verdict> {
  if (process.env.COHORT_SANDBOX === "none") {
    return warning(
      "COHORT_SANDBOX is none, so code that a model writes is not isolated.",
    );
  }
  const sandbox = new Sandbox();
  try {
    for (const language of LANGUAGES) await sandbox.check(language);
    return ok(`bubblewrap runs ${LANGUAGES.join(" and ")}.`);
  } catch (error) {
    if (!(error instanceof CohortError)) throw error;
    return warning(error.message);
  } finally {
    await sandbox.close();
  }
}

export async function examineRedis(url: string | undefined): Promise<Verdict> {
  if (!url)
    return skipped("None is named. Only a cluster needs one: --redis-url.");
  const address = parseRedisUrl(url);
  const warnings: string[] = [];
  const link = new Link(address, PATIENCE_MS, {
    onChange(): void {},
    onWarning: (message) => warnings.push(message),
  });
  await link.once(() => link.client.ping()).finally(() => link.close());
  return warnings.length > 0
    ? warning(warnings.join("\n"))
    : ok(`${address.name} answers, and can serve a cluster.`);
}

export async function serverChecks(file: string | undefined): Promise<Check[]> {
  let servers: Servers | undefined;
  const read = await check("servers", () => {
    if (!file) return skipped("None is named: --servers-file.");
    servers = registeredServers(file);
    const count = servers.registered.size + servers.pools.size;
    return ok(`${file} has ${counted(count, "entry", "entries")}.`);
  });
  const found = servers;
  if (!found) return [read];
  return Promise.all([
    read,
    ...[...found.registered.keys()].map((name) =>
      check("server", () => examineServer(name, found)),
    ),
    ...[...found.pools.keys()].map((name) =>
      check("pool", () => examinePool(name, found)),
    ),
  ]);
}

/** It may be any HTTP service, so all that can be asked is that it answers. */
async function examineServer(name: string, servers: Servers): Promise<Verdict> {
  const { label, url, key } = locateServer({ name }, servers);
  try {
    const { status } = await fetch(url, {
      method: "HEAD",
      redirect: "manual",
      headers: key ? { authorization: `Bearer ${key}` } : {},
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    return status === 401 || status === 403
      ? failed(
          `${label} refuses the request (${status}). Check its keyVariable or keyFile.`,
        )
      : ok(`${label} answers.`);
  } catch (error) {
    const { name, cause } = error as Error & { cause?: { code?: string } };
    return failed(
      `${label} cannot be reached (${cause?.code ?? name}). Start it, or correct its url.`,
    );
  }
}

/** A job's first step checks more, as it knows the model. */
async function examinePool(name: string, servers: Servers): Promise<Verdict> {
  const [pool, entry] = [locatePool(name, servers), servers.pools.get(name)];
  if (pool.kind !== "remote") {
    const program = entry && "program" in entry ? entry.program : "";
    const { status } = spawnSync(program, ["--version"], {
      timeout: PATIENCE_MS,
    });
    if (status !== 0) {
      return failed(
        `${pool.label} has the program ${program}, which does not run. Install ${pool.dialect.name}, or set program to its path.`,
      );
    }
    return ok(`${pool.label} has the program ${program}, which runs.`);
  }
  const answers = pool.servers.map((server) =>
    pool.dialect.context(new Connection(server)).then(
      () => [],
      (error) => {
        const mend = isTrouble(error, "away")
          ? "Start it, or correct its URL"
          : "Check the pool's type and its key";
        return [`${server.label}: ${messageOf(error)}. ${mend}.`];
      },
    ),
  );
  const faults = (await Promise.all(answers)).flat();
  try {
    accessSync(pool.folder, constants.W_OK);
  } catch {
    faults.push(
      `${pool.label} has the folder ${pool.folder}, which cannot be written here. Learners need it made, or mounted.`,
    );
  }
  const count = counted(pool.servers.length, `${pool.dialect.name} server`);
  return faults.length > 0
    ? failed(faults.join("\n"))
    : ok(`${pool.label} has ${count} up, and its folder can be written.`);
}
