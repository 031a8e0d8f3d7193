/** Keeps slow measurements in the cache, under all that they depend on. */

import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";
import { cacheFolder } from "../lib/setup/cache.ts";

const VERSION = 1;

export function describeMachine(): string {
  const model = cpus()[0]?.model.trim() ?? "Unknown CPU";
  return `${model}, ${availableParallelism()} cores`;
}

/** Virtual machines give one model name to several generations of CPU. */
async function instructionSets(): Promise<string | undefined> {
  const info = await readFile("/proc/cpuinfo", "utf8");
  return /^(flags|Features).*/m.exec(info)?.[0];
}

/** Measures and saves, unless `reuse` is set and this machine has a figure. */
export async function savedMeasurement<T>(
  { name, key, reuse }: { name: string; key: unknown; reuse: boolean },
  measure: () => Promise<T>,
): Promise<T> {
  const machine = [describeMachine(), await instructionSets()];
  const hash = createHash("sha256")
    .update(JSON.stringify([VERSION, machine, key]))
    .digest("hex");
  const folder = join(cacheFolder(), "bench");
  const file = join(folder, `${name}-${hash.slice(0, 12)}.json`);
  if (reuse && existsSync(file)) {
    console.error(`Reusing ${file}`);
    return JSON.parse(await readFile(file, "utf8"));
  }
  const value = await measure();
  const partial = `${file}.${process.pid}`;
  await mkdir(folder, { recursive: true });
  await writeFile(partial, JSON.stringify(value));
  await rename(partial, file);
  return value;
}
