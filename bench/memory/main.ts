/**
 * `npm run bench:memory`: measures what 4-bit weights, 8-bit optimiser state and
 * chunked logits save, and how near a dry run's estimate is. Name parts to run only
 * those. Exits with 1 if a figure is out of bounds.
 */

import { join } from "node:path";
import { loadJob } from "../../lib/job/load.ts";
import { locateModel } from "../../lib/model/locate.ts";
import { runProcess } from "../process.ts";
import { withScratchFolder } from "../scratch.ts";
import { type Figure, figureLine, holds, share } from "./figure.ts";
import { JOBS, type JobName, jobFigures } from "./jobs.ts";
import { logitFigures } from "./logits.ts";
import type { Resident } from "./resident.ts";

const PARTS = ["resident", "logits", ...Object.keys(JOBS)];

async function residentFigures(): Promise<Figure[]> {
  const { folder } = await locateModel(loadJob("quickstart", []).model.name);
  const { stdout } = await runProcess("env", [
    "GLIBC_TUNABLES=glibc.malloc.mmap_threshold=4096",
    // On Intel's processors it is on, with an allocator that keeps what is freed.
    "TF_ENABLE_ONEDNN_OPTS=0",
    ...[process.execPath, "--expose-gc", "--import", "tsx"],
    ...[join(import.meta.dirname, "resident.ts"), folder],
  ]);
  const { bf16, nf4, adamw, adamw8bit }: Resident = JSON.parse(stdout);
  return [
    share("Layers in NF4 against bf16", nf4, bf16, 0.3),
    share("AdamW's state at 8 bits against float32", adamw8bit, adamw, 0.3),
  ];
}

async function* figures(
  parts: string[],
  folder: string,
): AsyncGenerator<Figure> {
  if (parts.includes("resident")) yield* await residentFigures();
  if (parts.includes("logits")) yield* await logitFigures(folder);
  yield* jobFigures(
    parts.filter((part): part is JobName => part in JOBS),
    folder,
  );
}

const named = process.argv.slice(2);
const unknown = named.find((name) => !PARTS.includes(name));
if (unknown) {
  console.error(
    `There is no part "${unknown}". Choose from: ${PARTS.join(", ")}.`,
  );
  process.exit(2);
}
await withScratchFolder(async (folder) => {
  for await (const figure of figures(
    named.length > 0 ? named : PARTS,
    folder,
  )) {
    console.log(figureLine(figure));
    if (!holds(figure)) process.exitCode = 1;
  }
});
