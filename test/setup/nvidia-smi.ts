/** A stand-in for `nvidia-smi --query-gpu`, which refuses what the real one would. */

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { afterAll } from "vitest";

export const H100 = {
  name: "NVIDIA H100 80GB HBM3",
  driver_version: "550.90.07",
  compute_cap: "9.0",
  "memory.total": 81559,
  "memory.free": 80995,
};

export const uuidOf = (index) =>
  `GPU-${index}f8a4c1e-77b2-4d0e-9c55-3a6b1d2e9f40`;

const PROGRAM = `#!${process.execPath}
const answer = require("./answer.json");
const [query, format] = process.argv.slice(2);
function fail(message, code) {
  console.log(message);
  process.exit(code);
}
if (typeof answer === "string") fail(answer, 9);
if (!query.startsWith("--query-gpu=") || format !== "--format=csv,noheader,nounits") {
  fail("Invalid combination of input arguments.", 2);
}
for (const gpu of answer) {
  const value = (field) => gpu[field] ?? fail(\`Field "\${field}" is not a valid field to query.\`, 2);
  console.log(query.slice(12).split(",").map(value).join(", "));
}`;

/** `PATH` finds it first. `answer` takes the GPUs, or the driver's complaint. */
export function nvidiaSmi() {
  const folder = mkdtempSync(join(tmpdir(), "cohort-smi-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "nvidia-smi"), PROGRAM, { mode: 0o755 });
  return {
    PATH: folder + delimiter + process.env.PATH,
    answer(gpus) {
      const rows = gpus.map?.((gpu, index) => ({
        index,
        uuid: uuidOf(index),
        ...gpu,
      }));
      writeFileSync(join(folder, "answer.json"), JSON.stringify(rows ?? gpus));
    },
  };
}
