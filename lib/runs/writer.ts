/**
 * The learner's hold on a run folder: every write to it. A call throws a
 * `FencedError` once a later epoch has been claimed, and an `OutageError` if the
 * file system fails. Neither harms the newest checkpoint.
 */

import { basename, join } from "node:path";
import { InputError } from "../errors.ts";
import type { Adapter } from "../model/adapter.ts";
import type { Architecture } from "../model/architecture.ts";
import { type BaseModel, writePeftAdapter } from "../model/peft.ts";
import type { Summary } from "../telemetry/metrics.ts";
import {
  CHECKPOINTS,
  type Checkpoint,
  newestCheckpoint,
  pruneCheckpoints,
  readCheckpoint,
  type Snapshot,
  writeCheckpoint,
} from "./checkpoints.ts";
import type { Fence } from "./fence.ts";
import { EMPTY_LOGS, LOGS, LogWriter, logName, type NewLines } from "./logs.ts";
import { isRunFolder, RECORD, RUN_FORMAT, type RunRecord } from "./record.ts";
import { FINAL, isFinished, SUMMARY } from "./results.ts";

export class RunWriter {
  readonly folder: string;
  readonly epoch: number;
  readonly #fence: Fence;
  readonly #record: RunRecord;
  readonly #architecture: Architecture;
  readonly #base: BaseModel;
  readonly #resumed: boolean;
  #logs: LogWriter | null = null;
  #logged = false;

  constructor(fence: Fence, record: RunRecord, architecture: Architecture) {
    this.folder = fence.folder;
    this.epoch = fence.epoch;
    this.#fence = fence;
    this.#record = record;
    this.#architecture = architecture;
    const { job, pinned } = record;
    this.#base = { name: job.model.name, revision: pinned.modelRevision };
    this.#resumed = isRunFolder(this.folder);
  }

  /** Winds the folder back to its newest whole checkpoint, and returns that. */
  begin(notify: (message: string) => void): Snapshot | null {
    const fence = this.#fence;
    return fence.guard(() => {
      const saved = this.#newestCheckpoint(notify);
      const { job, pinned } = this.#record;
      fence.remove(SUMMARY);
      fence.putJson(RECORD, { format: RUN_FORMAT, ...job, pinned });
      if (saved) {
        notify(`Resuming ${this.folder} from step ${saved.state.step}.`);
      } else if (this.#resumed) {
        notify(`${this.folder} has no checkpoint, so the run starts again.`);
      }
      this.#logs = new LogWriter(fence, saved?.logs ?? EMPTY_LOGS, (file) =>
        notify(`${file} has lost lines since the checkpoint was saved.`),
      );
      return saved;
    });
  }

  /** One step's or evaluation's lines. A checkpoint holds all of them or none. */
  append(lines: NewLines): void {
    this.#logged = true;
    this.#fence.guard(() => this.#begun().append(lines));
  }

  checkpoint(snapshot: Snapshot): void {
    const fence = this.#fence;
    fence.guard(() => {
      const logs = this.#begun().flush();
      const checkpoint = { ...snapshot, epoch: this.epoch, logs };
      writeCheckpoint(fence, checkpoint, this.#architecture, this.#base);
      pruneCheckpoints(fence, this.#record.job.checkpoint.keep);
    });
  }

  finish(
    adapter: Adapter,
    results: Omit<Summary, "format" | "folder" | "adapter">,
  ): Summary {
    const fence = this.#fence;
    const { folder } = this;
    const final = join(folder, FINAL);
    const summary = { format: RUN_FORMAT, ...results, folder, adapter: final };
    fence.guard(() => {
      const draft = fence.draftFolder((path) =>
        writePeftAdapter(path, adapter, this.#architecture, this.#base),
      );
      fence.remove(FINAL);
      fence.put(FINAL, draft);
      fence.putJson(SUMMARY, summary);
    });
    return summary;
  }

  /**
   * Takes back a new run that has logged nothing, so it blocks no next try. It is
   * called on the way out with another error, so it throws none of its own.
   */
  discardIfEmpty(): void {
    if (this.#resumed || this.#logged) return;
    try {
      for (const name of [...LOGS.map(logName), RECORD]) {
        this.#fence.remove(name);
      }
    } catch {}
  }

  #newestCheckpoint(notify: (message: string) => void): Checkpoint | null {
    const { folder } = this;
    const newest = newestCheckpoint(folder, (damaged, damage) => {
      const name = join(CHECKPOINTS, basename(damaged));
      this.#fence.remove(`${name}.damaged`);
      const taken = this.#fence.take(name);
      if (taken) this.#fence.put(`${name}.damaged`, taken);
      notify(`${damaged} is damaged and was set aside: ${damage}.`);
    });
    if (newest) return readCheckpoint(newest, this.#architecture);
    if (!isFinished(folder)) return null;
    throw new InputError(
      `${folder} has no checkpoint to go on from, and starting again would replace its results. Start a new run in another folder.`,
    );
  }

  #begun(): LogWriter {
    if (!this.#logs) throw new Error("The run has not begun.");
    return this.#logs;
  }
}
