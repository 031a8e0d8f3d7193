/**
 * One writer to a run folder, by construction. Each epoch has a work folder, and
 * changes the run only by renames out of it and into it. A claim removes the work
 * folders of all earlier epochs, and nothing makes one again, so wherever an old
 * writer wakes, its next change fails by itself. No lock or clock is involved.
 */

import { randomUUID } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { FencedError, isSystemError, OutageError } from "../errors.ts";
import { flush, hasCode, remove } from "./durable.ts";

export const EPOCHS = "epochs";

/** In `epochs/`: an epoch's file, or its work folder. */
export const EPOCH_ENTRY = /^(\d+)(\.work-[0-9a-f-]+)?$/;

/**
 * Fences every earlier writer of `folder`, which must exist. `epoch` is a lease's,
 * or else the next. Read nothing there before this returns.
 */
export function claimEpoch(folder: string, epoch?: number): Fence {
  const claimed = reserve(folder, epoch);
  const fence = new Fence(folder, claimed);
  try {
    fence.guard(() => {
      // Listed after the work folder is made: of two claims that overlap, either
      // the earlier sees the later's file, or the later sees the earlier's folder.
      const entries = epochEntries(folder);
      if (entries.some((entry) => entry.epoch > claimed)) {
        throw fenced(folder, claimed);
      }
      for (const { name, epoch, isWork } of entries) {
        if (isWork && epoch < claimed) fence.remove(join(EPOCHS, name));
      }
      const claimedAt = new Date().toISOString();
      fence.putJson(join(EPOCHS, String(claimed)), { claimedAt });
    });
  } catch (error) {
    fence.release();
    throw error;
  }
  return fence;
}

/** Made by `claimEpoch`. A `name` is a path in the run folder. */
class Fence {
  readonly folder: string;
  readonly epoch: number;
  readonly #work: string;
  #paths = 0;

  constructor(folder: string, epoch: number) {
    this.folder = folder;
    this.epoch = epoch;
    // Random, since a removed run can be made again with the same path and epoch.
    this.#work = join(folder, EPOCHS, `${epoch}.work-${randomUUID()}`);
    try {
      mkdirSync(this.#work);
    } catch (error) {
      throw isGone(error) ? fenced(folder, epoch) : explained(folder, error);
    }
  }

  /** Says why `write` failed. The looks here only report: they protect nothing. */
  guard<T>(write: () => T): T {
    let result: T;
    try {
      result = write();
    } catch (error) {
      this.#throwIfFenced();
      throw explained(this.folder, error);
    }
    this.#throwIfFenced();
    return result;
  }

  /** An unused path in the work folder. Never make it with a recursive mkdir. */
  newPath(): string {
    return join(this.#work, String(++this.#paths));
  }

  /** An empty draft. Another process may fill it, if it makes no folder either. */
  newFolder(): string {
    const draft = this.newPath();
    mkdirSync(draft);
    return draft;
  }

  /** The draft's files are on the disk before it has its name. */
  putFolder(name: string, draft: string): void {
    for (const file of readdirSync(draft)) flush(join(draft, file));
    flush(draft);
    this.put(name, draft);
  }

  /** Replaces a file, but never a folder that holds anything. */
  put(name: string, draft: string): void {
    renameSync(draft, join(this.folder, name));
    flush(dirname(join(this.folder, name)));
  }

  putJson(name: string, value: unknown): void {
    const draft = this.newPath();
    writeFileSync(draft, `${JSON.stringify(value, null, 2)}\n`);
    flush(draft);
    this.put(name, draft);
  }

  /** Moves `name` into the work folder. Null if there is no such thing. */
  take(name: string): string | null {
    const taken = this.newPath();
    try {
      renameSync(join(this.folder, name), taken);
    } catch (error) {
      if (isGone(error) && existsSync(this.#work)) return null;
      throw error;
    }
    flush(dirname(join(this.folder, name)));
    return taken;
  }

  /** To the last file: an NFS client can still reach a folder that only moved. */
  remove(name: string): void {
    const taken = this.take(name);
    if (taken) remove(taken);
  }

  /** Ends the epoch. Never throws: the next claim removes whatever is left. */
  release(): void {
    try {
      remove(this.#work);
    } catch {}
  }

  #throwIfFenced(): void {
    try {
      statSync(this.#work);
    } catch (error) {
      if (isGone(error)) throw fenced(this.folder, this.epoch);
    }
  }
}

export type { Fence };

/** Only one process can create an epoch's file, so no two share an epoch. */
function reserve(folder: string, wanted: number | undefined): number {
  const epochs = join(folder, EPOCHS);
  let epoch = wanted ?? 1;
  try {
    created(() => mkdirSync(epochs));
    if (wanted === undefined) {
      epoch += Math.max(0, ...epochEntries(folder).map(({ epoch }) => epoch));
    }
    const create = (): void =>
      writeFileSync(join(epochs, String(epoch)), "", { flag: "wx" });
    for (; !created(create); epoch++) {
      if (wanted !== undefined) throw fenced(folder, epoch);
    }
    return epoch;
  } catch (error) {
    throw isGone(error) ? fenced(folder, epoch) : explained(folder, error);
  }
}

function created(create: () => void): boolean {
  try {
    create();
    return true;
  } catch (error) {
    if (hasCode(error, "EEXIST")) return false;
    throw error;
  }
}

function epochEntries(
  folder: string,
): { name: string; epoch: number; isWork: boolean }[] {
  return readdirSync(join(folder, EPOCHS)).flatMap((name) => {
    const [, epoch, work] = EPOCH_ENTRY.exec(name) ?? [];
    return epoch ? [{ name, epoch: Number(epoch), isWork: !!work }] : [];
  });
}

function isGone(error: unknown): boolean {
  return hasCode(error, "ENOENT", "ESTALE");
}

function fenced(folder: string, epoch: number): FencedError {
  return new FencedError(
    `Epoch ${epoch} can no longer write to ${folder}: another learner has taken the run over, or the folder was removed.`,
  );
}

function explained(folder: string, error: unknown): unknown {
  return isSystemError(error)
    ? new OutageError(`Cannot write to ${folder} (${error.message}).`)
    : error;
}
