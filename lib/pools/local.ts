/** The check before step 1, for a pool whose servers the workers run. */

import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { abortable } from "../abortable.ts";
import type { Sample } from "../engine/engine.ts";
import type { Check } from "./check.ts";
import type { LocalPool, ModelForm } from "./pool.ts";
import { writeTrialModel } from "./trial.ts";

const TRIAL = "trial";

/** Starts a server as a worker would, on the model in `folder`, and stops it. */
export async function checkLocal(
  pool: LocalPool,
  { folder, ...form }: ModelForm & { folder: string },
  check: Check,
  signal: AbortSignal,
): Promise<void> {
  const starting = pool.start(folder, form);
  const server = await abortable(starting, signal).catch((error) => {
    starting.then((late) => late.close()).catch(() => {});
    throw error;
  });
  const scratch = await mkdtemp(join(tmpdir(), "cohort-trial-"));
  const examining = check.examine({
    label: pool.label,
    context: () => server.context(),
    sample: (requests) => server.sample(null, requests),
    async sampleTrial(adapter, requests): Promise<Sample[][]> {
      if (adapter) await server.loadAdapter(TRIAL, adapter);
      else {
        await writeTrialModel(folder, scratch);
        await server.loadWeights(TRIAL, { folder: scratch });
      }
      return server.sample(TRIAL, requests);
    },
  });
  try {
    await abortable(examining, signal);
  } finally {
    await server.close();
    await rm(scratch, { recursive: true, force: true });
  }
}
