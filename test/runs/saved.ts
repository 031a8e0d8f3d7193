import { join } from "node:path";
import { readPeftAdapter } from "../../lib/model/peft.ts";
import { openSafetensors } from "../../lib/model/safetensors.ts";
import {
  newestCheckpoint,
  readCheckpoint,
} from "../../lib/runs/checkpoints.ts";

/** A checkpoint of an adapter, with its weights and its count of updates. */
export function withTensors(checkpoint, architecture) {
  const file = openSafetensors(
    join(checkpoint.folder, "optimizer.safetensors"),
  );
  file.close();
  return {
    ...checkpoint,
    adapter: readPeftAdapter(checkpoint.folder, architecture),
    optimizer: { updates: Number(file.metadata.updates) },
  };
}

export function savedIn(run, architecture) {
  return withTensors(readCheckpoint(newestCheckpoint(run, null)), architecture);
}
