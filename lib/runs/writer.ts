/**
 * The learner's hold on a run folder: every write to it. A call throws a
 * `FencedError` once a later epoch has been claimed, and an `OutageError` if the
 * file system fails. Neither harms the newest checkpoint.
 */

import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Checksums } from "../engine/engine.ts";
import { InputError } from "../errors.ts";
import type { Summary } from "../telemetry/metrics.ts";
import type { Results } from "../telemetry/summary.ts";
import {
  type Best,
  CHECKPOINTS,
  type Checkpoint,
  checkpointName,
  commitCheckpoint,
  type Draft,
  newestCheckpoint,
  readCheckpoint,
  staleCheckpoints,
} from "./checkpoints.ts";
import { flushFiles } from "./durable.ts";
import type { Fence } from "./fence.ts";
import { LOGS, LogWriter, logName, type NewLines } from "./logs.ts";
import { isRunFolder, RECORD, RUN_FORMAT, type RunRecord } from "./record.ts";
import { BEST, FINAL, isFinished, SUMMARY, withPaths } from "./results.ts";
import type { RunState } from "./state.ts";

export class RunWriter {
  readonly folder: string;
  readonly epoch: number;
  readonly record: RunRecord;
  readonly #fence: Fence;
  readonly #resumed: boolean;
  #logs: LogWriter | null = null;
  #logged = false;
  #best: Best | null = null;
  /** Folders of no more use, which wait in the work folder for `sweep`. */
  readonly #litter: string[] = [];

  constructor(fence: Fence, record: RunRecord) {
    this.folder = fence.folder;
    this.epoch = fence.epoch;
    this.record = record;
    this.#fence = fence;
    this.#resumed = isRunFolder(this.folder);
  }

  get best(): Best | null {
    return this.#best;
  }

  /**
   * Winds the folder back to its newest whole checkpoint, and returns that.
   * `hashed` is from `hashNewestCheckpoint`.
   */
  begin(notify: (message: string) => void, hashed?: Draft): Checkpoint | null {
    const fence = this.#fence;
    return fence.guard(() => {
      const saved = this.#newestCheckpoint(notify, hashed);
      const { job, pinned } = this.record;
      fence.remove(SUMMARY);
      fence.putJson(RECORD, { format: RUN_FORMAT, ...job, pinned });
      if (saved) {
        notify(`Resuming ${this.folder} from step ${saved.state.step}.`);
      } else if (this.#resumed) {
        notify(`${this.folder} has no checkpoint, so the run starts again.`);
      }
      const logs = LOGS.filter((log) => log !== "sft" || job.sft);
      const end = { lengths: saved?.logs ?? {}, step: saved?.state.step ?? 0 };
      this.#logs = new LogWriter(fence, logs, end, (file) =>
        notify(`${file} has lost lines since the checkpoint was saved.`),
      );
      this.#best = (job.checkpoint.best && saved?.best) || null;
      if (job.checkpoint.best && saved?.state.standing && !this.#best) {
        notify(
          "The best evaluation so far has no checkpoint, so best/ is written only if a later one beats it.",
        );
      }
      return saved;
    });
  }

  /** One step's or evaluation's lines. A checkpoint holds all of them or none. */
  append(lines: NewLines): void {
    this.#logged = true;
    this.#fence.guard(() => this.#begun().append(lines));
  }

  /**
   * A folder that `fill` writes, for as long as it likes: it is no part of the run
   * until it is committed, and goes with the epoch if it never is. One that
   * never will be need not be `durable`.
   */
  async draft(
    fill: (folder: string) => Promise<Checksums>,
    { durable = true } = {},
  ): Promise<Draft> {
    const folder = this.#fence.guard(() => this.#fence.newFolder());
    try {
      const checksums = await fill(folder);
      if (durable) await flushFiles(folder);
      return { folder, checksums };
    } catch (error) {
      await this.sweep(folder);
      return this.#fence.guard(() => {
        throw error;
      });
    }
  }

  /** The draft holds the weights and the trainer's state. */
  checkpoint(
    state: RunState,
    draft: Draft,
    { best: isBest = false } = {},
  ): void {
    const fence = this.#fence;
    this.#litter.push(draft.folder);
    fence.guard(() => {
      const logs = this.#begun().flush();
      const name = checkpointName(this.folder, state.step);
      const best = isBest ? { name, step: state.step } : this.#best;
      commitCheckpoint(fence, name, draft, {
        epoch: this.epoch,
        logs,
        best,
        state,
      });
      this.#best = best;
      const { keep } = this.record.job.checkpoint;
      for (const stale of staleCheckpoints(this.folder, keep, best)) {
        this.#drop(stale);
      }
    });
  }

  finish(drafts: { final: Draft; best?: Draft }, results: Results): Summary {
    const fence = this.#fence;
    const summary = {
      format: RUN_FORMAT,
      ...results,
      ...(drafts.best &&
        this.#best && { best: { step: this.#best.step, folder: BEST } }),
    };
    fence.guard(() => {
      this.#drop(BEST);
      if (drafts.best) fence.putFolder(BEST, drafts.best.folder);
      this.#drop(FINAL);
      fence.putFolder(FINAL, drafts.final.folder);
      // Relative, since the folder may move, and an API serves the file as it is.
      fence.putJson(SUMMARY, withPaths(".", summary));
    });
    return withPaths(this.folder, summary);
  }

  /**
   * Deletes the drafts, and what commits have dropped, without holding the thread.
   * Never rejects: whatever stays goes with the epoch.
   */
  async sweep(...drafts: string[]): Promise<void> {
    for (const path of [...drafts, ...this.#litter.splice(0)]) {
      await rm(path, { recursive: true, force: true }).catch(() => {});
    }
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

  #drop(name: string): void {
    const taken = this.#fence.take(name);
    if (taken) this.#litter.push(taken);
  }

  #newestCheckpoint(
    notify: (message: string) => void,
    hashed: Draft | undefined,
  ): Checkpoint | null {
    const { folder } = this;
    const setAside = (damaged: string, damage: string): void => {
      const name = join(CHECKPOINTS, basename(damaged));
      this.#fence.remove(`${name}.damaged`);
      const taken = this.#fence.take(name);
      if (taken) this.#fence.put(`${name}.damaged`, taken);
      notify(`${damaged} is damaged and was set aside: ${damage}.`);
    };
    const newest = newestCheckpoint(folder, setAside, hashed);
    if (newest) return readCheckpoint(newest);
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
