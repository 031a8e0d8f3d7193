/** `best/`: the weights of the checkpoint with the best evaluation, and no more of it. */

import { constants } from "node:fs";
import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { OPTIMIZER_FILE, REFERENCE_FILE } from "../engine/engine.ts";
import { checkpointDamage, type Draft, STATE } from "./checkpoints.ts";
import { hashFiles } from "./checksums.ts";
import type { RunWriter } from "./writer.ts";

const FOR_RESUMING = [STATE, OPTIMIZER_FILE, REFERENCE_FILE];

/** Losing the best checkpoint is told of, but must not cost the run its `final/`. */
export async function draftBest(
  run: RunWriter,
  notify: (message: string) => void,
): Promise<Draft | undefined> {
  if (!run.best) return undefined;
  const source = join(run.folder, run.best.name);
  const checksums = await hashFiles(source).catch(() => null);
  const damage = checkpointDamage(source, checksums ?? {});
  if (damage !== null) {
    notify(`${source} had the best evaluation, but is damaged: ${damage}.`);
    return undefined;
  }
  return run.draft(async (folder) => {
    for (const name of Object.keys(checksums ?? (await hashFiles(source)))) {
      if (FOR_RESUMING.includes(name)) continue;
      await copyFile(
        join(source, name),
        join(folder, name),
        constants.COPYFILE_FICLONE,
      );
    }
    return {};
  });
}
