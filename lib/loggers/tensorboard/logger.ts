/**
 * Keeps `tensorboard/` in step with the run's logs. Each epoch writes one event file
 * from their start, in place of the last epoch's, so no step is there twice.
 */

import { writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { stringify } from "yaml";
import type { TensorBoardOptions } from "../../job/sections/loggers.ts";
import { linked } from "../../runs/logs.ts";
import { TENSORBOARD } from "../../runs/results.ts";
import { identityOf } from "../identity.ts";
import type { LoggedRun, Logger } from "../logger.ts";
import { type Point, Points } from "../points.ts";
import { fileHead, pointRecord } from "./events.ts";

const BATCH = 100;

export class TensorBoardLogger implements Logger {
  readonly name = "TensorBoard";
  readonly everyMs = 1000;
  readonly #run: LoggedRun;
  readonly #points: Points;
  #unsent: Point[] = [];
  /** `path` is the epoch's own name for it, which goes with its work folder. */
  #file: { path: string; length: number; started: number } | null = null;

  constructor(run: LoggedRun, options: TensorBoardOptions) {
    this.#run = run;
    this.#points = new Points(run.fence.folder, run.job, options);
  }

  async send(): Promise<boolean> {
    const { fence } = this.#run;
    if (this.#unsent.length === 0) {
      this.#unsent = fence.guard(() => this.#points.take(BATCH));
    }
    if (this.#unsent.length === 0) return false;
    this.#file ??= fence.guard(() => this.#create());
    const { path, length, started } = this.#file;
    const bytes = Buffer.concat(
      this.#unsent.map((point) => pointRecord(started, point)),
    );
    await writeAt(path, length, bytes).catch((error) =>
      fence.guard(() => {
        throw error;
      }),
    );
    this.#file.length += bytes.length;
    this.#unsent = [];
    return true;
  }

  #create(): { path: string; length: number; started: number } {
    const { fence, job } = this.#run;
    const { started } = identityOf(fence);
    // A reader takes a folder's files in the order of their names.
    const name = `events.out.tfevents.${Math.floor(Date.now() / 1000)}.${fence.epoch}`;
    const head = fileHead(started, stringify(job));
    const draft = fence.newFolder();
    writeFileSync(join(draft, name), head);
    const own = linked(join(draft, name), fence.newPath());
    fence.remove(TENSORBOARD);
    fence.put(TENSORBOARD, draft);
    const path = own ?? join(fence.folder, TENSORBOARD, name);
    return { path, length: head.length, started };
  }
}

/** Never creates the file. A second try writes over what the first one tore. */
async function writeAt(path: string, at: number, bytes: Buffer): Promise<void> {
  const file = await open(path, "r+");
  try {
    for (let done = 0; done < bytes.length; ) {
      const left = bytes.length - done;
      done += (await file.write(bytes, done, left, at + done)).bytesWritten;
    }
  } finally {
    await file.close();
  }
}
