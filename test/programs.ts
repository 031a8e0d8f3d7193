/** Finds the programs that tests and benchmarks run against, or gets them. */

import {
  accessSync,
  constants,
  existsSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { delimiter, join } from "node:path";
import { cacheFolder } from "../lib/setup/cache.ts";
import { withLock } from "../lib/setup/lock.ts";
import { run } from "../lib/setup/tools.ts";

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The first of `names` that is on the PATH. */
export function onPath(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return names
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find(isProgram);
}

/**
 * The program `name`: from the variable COHORT_NAME, from the PATH, or else from
 * conda-forge's package `spec`, which is installed in the cache.
 */
export async function findProgram(
  name: string,
  spec = name,
  ...otherNames: string[]
): Promise<string> {
  const variable = variableOf(name);
  const chosen = process.env[variable];
  if (chosen) {
    const path = chosen.includes("/") ? chosen : onPath(chosen);
    if (path && isProgram(path)) return path;
    throw new Error(
      `${variable} is "${chosen}", which does not run. Set it to a ${name}, or unset it.`,
    );
  }
  return onPath(name, ...otherNames) ?? fromCondaForge(name, spec);
}

function variableOf(name: string): string {
  return `COHORT_${name.toUpperCase().replaceAll("-", "_")}`;
}

/** For a program whose copy on the PATH may be built without what a test needs. */
export async function fromCondaForge(
  name: string,
  spec = name,
): Promise<string> {
  const variable = variableOf(name);
  const folder = join(
    cacheFolder(),
    "programs",
    spec.split(/[=<>]/)[0] ?? name,
  );
  // An environment cannot be moved into place, so a marker says that it is whole.
  const marker = join(folder, "installed");
  const advice = `Install it, as with \`apt install ${spec.split("=")[0]}\` or from conda-forge, or set ${variable} to its path.`;
  const installer = onPath("micromamba", "mamba", "conda");
  const program = join(folder, "bin", name);
  const missing = new Error(`Found no ${name}. ${advice}`);
  if (existsSync(marker) && isProgram(program)) return program;
  if (!installer) throw missing;
  await withLock(`${folder}.lock`, async () => {
    if (existsSync(marker)) return;
    console.error(`Installing ${spec} into ${folder}`);
    rmSync(folder, { recursive: true, force: true });
    const channel = ["--override-channels", "-c", "conda-forge"];
    await run(
      [installer, "create", "-y", "-p", folder, ...channel, spec],
      `Found no ${name}, and ${installer} could not get it. ${advice}`,
    );
    writeFileSync(marker, spec);
  });
  if (!isProgram(program)) throw missing;
  return program;
}

export function findRedisServer(): Promise<string> {
  return findProgram("redis-server", "redis-server", "valkey-server");
}
