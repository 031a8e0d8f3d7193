import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Surface } from "./surfaces.ts";

/** Gives what has broken, and writes the snapshots only if nothing has. */
export async function renew(
  surfaces: Record<string, Surface>,
  folder: string,
): Promise<string[]> {
  const broken = [];
  for (const [name, surface] of Object.entries(surfaces)) {
    const file = join(folder, name);
    const faults = existsSync(file) ? await surface.breaks(file) : [];
    broken.push(...faults.map((fault) => `${name}: ${fault}`));
  }
  if (broken.length > 0) return broken;
  mkdirSync(folder, { recursive: true });
  for (const [name, surface] of Object.entries(surfaces)) {
    await surface.write(join(folder, name));
  }
  return [];
}
