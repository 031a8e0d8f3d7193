/** The weights that a job has saved, for when no learner offers newer ones. */

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import {
  CHECKPOINTS,
  newestCheckpoint,
  readCheckpoint,
} from "../runs/checkpoints.ts";
import { BEST, FINAL, isFinished, readSummary } from "../runs/results.ts";
import { ChatRefusal } from "./protocol.ts";

export interface Saved {
  folder: string;
  step: number;
}

export class SavedWeights {
  readonly #run: string;
  /** Checking a checkpoint reads all of it, so that is done once. */
  #checked: { listing: string; folder: string | null } | undefined;

  constructor(run: string) {
    this.#run = run;
  }

  /** Null before the first checkpoint. */
  latest(): Saved | null {
    const run = this.#run;
    if (isFinished(run)) {
      return { folder: join(run, FINAL), step: readSummary(run).steps };
    }
    const folder = this.#newestCheckpoint();
    if (!folder) return null;
    return { folder, step: readCheckpoint(folder).state.step };
  }

  best(): Saved {
    const run = this.#run;
    if (isFinished(run)) {
      const step = readSummary(run).best?.step;
      if (step !== undefined) return { folder: join(run, BEST), step };
    } else {
      const newest = this.#newestCheckpoint();
      const best = newest && readCheckpoint(newest).best;
      if (best) return { folder: join(run, best.name), step: best.step };
    }
    throw new ChatRefusal(
      "no-weights",
      "The job has no best weights. It keeps them if it sets checkpoint.best, once it has been evaluated.",
      "model",
    );
  }

  #newestCheckpoint(): string | null {
    const all = join(this.#run, CHECKPOINTS);
    const listing = existsSync(all) ? readdirSync(all).join() : "";
    if (this.#checked?.listing !== listing) {
      this.#checked = {
        listing,
        folder: newestCheckpoint(this.#run, () => {}),
      };
    }
    return this.#checked.folder;
  }
}
