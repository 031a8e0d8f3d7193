/**
 * A build of Cohort that differs from the real one in a single file: its engine
 * only waits. So the benchmark runs `cohort serve` itself, with its logs and leases.
 */

import { cp, mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { range } from "../../lib/arrays.ts";
import { packageRoot } from "../../lib/package.ts";
import { runProcess } from "../process.ts";

export interface Installation {
  folder: string;
  /** The compiled code. */
  dist: string;
  model: string;
  /** The folder with `ROWS` in it. */
  files: string;
  /** For each process. */
  nodeFlags: string[];
}

export const ROWS = "rows.jsonl";

export async function install(folder: string): Promise<Installation> {
  const dist = join(folder, "dist");
  await runProcess(join(packageRoot, "node_modules/.bin/tsc"), [
    ...["-p", join(packageRoot, "bench/cluster"), "--outDir", dist],
  ]);
  await writeFile(
    join(dist, "lib/engine/start.js"),
    'export { startEngine } from "../../bench/cluster/waiting-engine.js";\n',
  );
  for (const name of ["package.json", "node_modules", "recipes", "proto"]) {
    await symlink(join(packageRoot, name), join(folder, name));
  }

  // The tests' tiny model, with room for long replies.
  const model = join(folder, "model");
  await cp(join(packageRoot, "test/fixtures/models/llama"), model, {
    recursive: true,
  });
  const file = join(model, "config.json");
  const config = JSON.parse(await readFile(file, "utf8"));
  config.max_position_embeddings = 4096;
  await writeFile(file, JSON.stringify(config));

  const files = join(folder, "files");
  const rows = range(1000).map((crates) => ({
    prompt: `A shop has ${crates} crates of 12 pears, and sells all but 7 pears. How many are left?`,
    gold: 7,
  }));
  await mkdir(files);
  await writeFile(
    join(files, ROWS),
    rows.map((row) => JSON.stringify(row)).join("\n"),
  );
  return { folder, dist, model, files, nodeFlags: [] };
}
