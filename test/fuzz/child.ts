/** Runs a target's cases, and tells `round.ts` of each on descriptor 3. */

import { once } from "node:events";
import { writeSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";
import { faultOf, makeCase, writeFiles } from "./cases.ts";
import type { Target } from "./target.ts";

const { file, scratch, first, end, milliseconds, caps } = JSON.parse(
  process.argv[2],
);
const tell = (event: object) => writeSync(3, `${JSON.stringify(event)}\n`);

const target: Target = (await import(pathToFileURL(file).href)).default;
const seeds = await target.seeds();
const folder = join(scratch, "case");
for (const files of seeds) {
  writeFiles(folder, files);
  await target.run(folder);
}

const started = new Int32Array(new SharedArrayBuffer(4));
const watchdog = new Worker(new URL("./watchdog.mjs", import.meta.url), {
  workerData: { started, caps },
  execArgv: [],
});
await once(watchdog, "message");
watchdog.unref();

const deadline = Date.now() + (milliseconds ?? Infinity);
const last = end ?? (milliseconds ? Infinity : (target.quickCases ?? 200));
for (let seed = first; seed < last && Date.now() < deadline; seed++) {
  writeFiles(folder, makeCase(target, seeds, seed));
  tell({ seed });
  Atomics.add(started, 0, 1);
  try {
    await target.run(folder);
    tell({ outcome: "read" });
  } catch (error) {
    const fault = faultOf(target, error);
    tell(fault ? { fault } : { outcome: "refused" });
    // The folder holds this case until the round has kept it.
    if (fault) process.exit(1);
  }
}
tell({ done: true });
process.exit(0);
