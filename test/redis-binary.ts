/** Finds a Redis or Valkey server for tests and benchmarks, or gets one. */

import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder } from "../lib/setup/cache.ts";
import { withLock } from "../lib/setup/lock.ts";
import { run } from "../lib/setup/tools.ts";

const HOW_TO_INSTALL = `Install one, or set COHORT_REDIS_SERVER to its path:
  Debian, Ubuntu:  sudo apt install redis-server
  Fedora, RHEL:    sudo dnf install valkey
  Without root:    conda install -c conda-forge redis-server`;

function runs(program: string): boolean {
  return spawnSync(program, ["--version"], { stdio: "ignore" }).status === 0;
}

export async function findRedisServer(): Promise<string> {
  const chosen = process.env.COHORT_REDIS_SERVER;
  if (chosen) {
    if (runs(chosen)) return chosen;
    throw new Error(
      `COHORT_REDIS_SERVER is "${chosen}", which does not run. Set it to a redis-server or valkey-server, or unset it.`,
    );
  }
  const folder = join(cacheFolder(), "redis");
  const cached = join(folder, "bin", "redis-server");
  const found = ["redis-server", "valkey-server", cached].find(runs);
  if (found) return found;

  const missing = "Found neither redis-server nor valkey-server";
  const installer = ["micromamba", "mamba", "conda"].find(runs);
  if (!installer) throw new Error(`${missing}. ${HOW_TO_INSTALL}`);
  await withLock(`${folder}.lock`, async () => {
    if (runs(cached)) return;
    console.error(`Installing redis-server into ${folder} with ${installer}`);
    rmSync(folder, { recursive: true, force: true });
    const channel = ["--override-channels", "-c", "conda-forge"];
    await run(
      [installer, "create", "-y", "-p", folder, ...channel, "redis-server"],
      `${missing}, and ${installer} could not get one. ${HOW_TO_INSTALL}`,
    );
  });
  return cached;
}
