/** The learner's hold on a run folder that has been claimed: every write to it. */

import { renameSync } from "node:fs";
import { join } from "node:path";
import { CohortError, InputError } from "../errors.ts";
import type { Adapter } from "../model/adapter.ts";
import type { Architecture } from "../model/architecture.ts";
import { type BaseModel, writePeftAdapter } from "../model/peft.ts";
import type { Summary } from "../telemetry/metrics.ts";
import {
  CHECKPOINTS,
  newestCheckpoint,
  pruneCheckpoints,
  readCheckpoint,
  type Snapshot,
  writeCheckpoint,
} from "./checkpoints.ts";
import { claimEpoch, EPOCHS } from "./claim.ts";
import { recover, remove, writeFolder, writeJson } from "./durable.ts";
import {
  appendLines,
  cutLogs,
  EMPTY_LOGS,
  flushLogs,
  type Log,
  type LogLines,
} from "./logs.ts";
import {
  isRunFolder,
  RECORD,
  RUN_FORMAT,
  type RunRecord,
  writeRecord,
} from "./record.ts";
import { FINAL, isFinished, SUMMARY } from "./results.ts";

export class RunWriter {
  readonly folder: string;
  readonly #record: RunRecord;
  readonly #architecture: Architecture;
  readonly #base: BaseModel;
  readonly #resumed: boolean;
  #epoch = 0;
  #logged = false;

  constructor(folder: string, record: RunRecord, architecture: Architecture) {
    this.folder = folder;
    this.#record = record;
    this.#architecture = architecture;
    const { job, pinned } = record;
    this.#base = { name: job.model.name, revision: pinned.modelRevision };
    this.#resumed = isRunFolder(folder);
  }

  /** Claims an epoch, and winds the folder back to its newest whole checkpoint. */
  begin(notify: (message: string) => void): {
    epoch: number;
    snapshot: Snapshot | null;
  } {
    return this.#writing(() => {
      const { folder } = this;
      recover(folder);
      recover(join(folder, CHECKPOINTS));
      const newest = newestCheckpoint(folder, (damaged, damage) => {
        remove(`${damaged}.damaged`);
        renameSync(damaged, `${damaged}.damaged`);
        notify(`${damaged} is damaged and was set aside: ${damage}.`);
      });
      if (newest === null && isFinished(folder)) {
        throw new InputError(
          `${folder} has no checkpoint to go on from, and starting again would replace its results. Start a new run in another folder.`,
        );
      }
      const saved = newest ? readCheckpoint(newest, this.#architecture) : null;
      if (saved) notify(`Resuming ${folder} from step ${saved.state.step}.`);
      else if (this.#resumed) {
        notify(`${folder} has no checkpoint, so the run starts again.`);
      }

      remove(join(folder, SUMMARY));
      writeRecord(folder, this.#record);
      this.#epoch = claimEpoch(folder);
      for (const file of cutLogs(folder, saved?.logs ?? EMPTY_LOGS)) {
        notify(`${file} has lost lines since the checkpoint was saved.`);
      }
      return { epoch: this.#epoch, snapshot: saved };
    });
  }

  append<Name extends Log>(log: Name, lines: LogLines[Name][]): void {
    this.#logged = true;
    this.#writing(() => appendLines(this.folder, log, lines));
  }

  checkpoint(snapshot: Snapshot): void {
    this.#writing(() => {
      const logs = flushLogs(this.folder);
      const checkpoint = { ...snapshot, epoch: this.#epoch, logs };
      writeCheckpoint(this.folder, checkpoint, this.#architecture, this.#base);
      pruneCheckpoints(this.folder, this.#record.job.checkpoint.keep);
    });
  }

  finish(
    adapter: Adapter,
    results: Omit<Summary, "format" | "folder" | "adapter">,
  ): Summary {
    const { folder } = this;
    const final = join(folder, FINAL);
    const summary = { format: RUN_FORMAT, ...results, folder, adapter: final };
    this.#writing(() => {
      writeFolder(final, (draft) =>
        writePeftAdapter(draft, adapter, this.#architecture, this.#base),
      );
      writeJson(join(folder, SUMMARY), summary);
    });
    return summary;
  }

  /** Takes back a new run that has logged nothing, so it blocks no next try. */
  discardIfEmpty(): void {
    if (this.#resumed || this.#logged) return;
    const logs = Object.keys(EMPTY_LOGS).map((log) => `${log}.jsonl`);
    for (const name of [...logs, EPOCHS, RECORD]) {
      remove(join(this.folder, name));
    }
  }

  #writing<T>(write: () => T): T {
    try {
      return write();
    } catch (error) {
      if (!(error instanceof Error && "syscall" in error)) throw error;
      throw new CohortError(
        `Cannot write to ${this.folder} (${error.message}). Mend that, then go on from the last checkpoint with --resume.`,
      );
    }
  }
}
