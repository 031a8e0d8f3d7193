/**
 * Loaded into a service with `--import`, between it and `node:fs`. The folder in
 * CHAOS_CONTROL steers it:
 *
 *     trap   The first process to reach that moment renames this file to
 *            `sprung-PID`, and stops itself before its next call.
 *     full   Writes to the run store fail, where no tmpfs could be mounted.
 */

import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";

const { CHAOS_CONTROL: control, COHORT_DATA_DIR: store } = process.env;
const real = { ...fs };
const paths = new Map();
let busy = false;
let countdown = null;

const inWork = (path) => path.includes(".work-");
const MOMENTS = {
  checkpoint: (_, path) =>
    inWork(path) && path.endsWith("optimizer.safetensors"),
  // The log is open, so nothing but this write stands between it and the lines.
  append: (name, path) =>
    name === "writeSync" && /\.work-[^/]+\/\d+$/.test(path),
  takeover: (name, path) => name === "mkdirSync" && /\.work-[^/]+$/.test(path),
};

function springTrap(name, path, [, destination]) {
  if (countdown === null) {
    if (!inWork(path) || !real.existsSync(join(control, "trap"))) return;
    try {
      const { moment, calls } = JSON.parse(
        real.readFileSync(join(control, "trap"), "utf8"),
      );
      if (!MOMENTS[moment](name, path)) return;
      real.renameSync(
        join(control, "trap"),
        join(control, `sprung-${process.pid}`),
      );
      countdown = calls;
    } catch {
      return; // Another process was first.
    }
  }
  const commits =
    name === "renameSync" && destination.includes("/checkpoints/");
  if (countdown-- > 0 && !commits) return;
  countdown = null;
  process.kill(process.pid, "SIGSTOP");
}

function failIfFull(name, path, [descriptor, bytes, offset, length]) {
  if (!/^(write|writeFile|appendFile|copyFile|mkdir)Sync$/.test(name)) return;
  if (!real.existsSync(join(control, "full"))) return;
  if (name === "mkdirSync" && real.existsSync(path)) return;
  if (name === "writeSync" && typeof bytes !== "string") {
    real.writeSync(descriptor, bytes, offset, length >> 1);
  }
  const message = `ENOSPC: no space left on device, ${name} '${path}'`;
  throw Object.assign(new Error(message), { code: "ENOSPC", syscall: name });
}

const CALLS =
  "open write writeFile appendFile copyFile truncate fsync close mkdir link rename rm readdir";

for (const name of CALLS.split(" ").map((call) => `${call}Sync`)) {
  fs[name] = (...args) => {
    const path = paths.get(args[0]) ?? String(args[0]);
    if (busy || !path.startsWith(store)) return real[name](...args);
    busy = true;
    try {
      springTrap(name, path, args);
      failIfFull(name, path, args);
    } finally {
      busy = false;
    }
    if (name === "closeSync") paths.delete(args[0]);
    const result = real[name](...args);
    if (name === "openSync") paths.set(result, path);
    return result;
  };
}
syncBuiltinESMExports();
