/** Becoming the one writer of a run folder, without ever overwriting one. */

import { existsSync, readdirSync, rmdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { InputError, isSystemError, messageOf } from "../errors.ts";
import type { Job } from "../job/schema.ts";
import { type Lock, tryLock } from "../setup/lock.ts";
import { remove } from "./durable.ts";
import { EPOCH_ENTRY, EPOCHS } from "./fence.ts";
import {
  conflicts,
  isRunFolder,
  type RunRecord,
  readRecord,
} from "./record.ts";

export const LOCK = ".lock";

/** What a process that died during set-up may have left. */
const LEFTOVERS = [EPOCHS, LOCK];

export interface Claim {
  folder: string;
  /** The run that is being resumed, or null for a new one. */
  record: RunRecord | null;
  /** Lets the folder go. If nothing was put there, it is left as it was found. */
  release(): void;
}

export function claimFolder(folder: string, job: Job, resume: boolean): Claim {
  refuseForeign(folder);
  const created = !existsSync(folder);
  const lock = lockFolder(folder);
  const release = (): void => {
    if (isUnused(folder)) {
      for (const name of LEFTOVERS) remove(join(folder, name));
      if (created && existsSync(folder)) rmdirSync(folder);
    }
    lock.release();
  };
  try {
    return { folder, record: inspectFolder(folder, job, resume), release };
  } catch (error) {
    release();
    throw error;
  }
}

/** The checks of `claimFolder` that write nothing, and the run it would resume. */
export function inspectFolder(
  folder: string,
  job: Job,
  resume: boolean,
): RunRecord | null {
  refuseForeign(folder);
  if (!isRunFolder(folder)) return null;
  if (!resume) {
    throw new InputError(
      `${folder} already holds a run. Add --resume to go on with it, or choose another folder with --out.`,
    );
  }
  const record = readRecord(folder);
  const changes = conflicts(record.job, job);
  if (changes.length > 0) {
    throw new InputError(
      [
        `Cannot resume ${folder}, because the job has changed:`,
        ...changes.map((change) => `  ${change}`),
        "Undo the change, or start a new run in another folder.",
      ].join("\n"),
    );
  }
  return record;
}

function lockFolder(folder: string): Lock {
  let lock: Lock | null;
  try {
    lock = tryLock(join(folder, LOCK));
  } catch (error) {
    if (!isSystemError(error)) throw error;
    throw new InputError(
      `Cannot write to ${folder} (${messageOf(error)}). Choose another folder with --out.`,
    );
  }
  if (lock) return lock;
  throw new InputError(
    `Another process is training in ${folder}. Stop it first, or choose another folder with --out.`,
  );
}

function refuseForeign(folder: string): void {
  if (isRunFolder(folder) || isUnused(folder)) return;
  throw new InputError(
    `${folder} already exists, and is neither an empty folder nor a run. Choose another folder with --out.`,
  );
}

function isUnused(folder: string): boolean {
  return (
    holdsOnly(folder, (name) => LEFTOVERS.includes(name)) &&
    holdsOnly(join(folder, EPOCHS), (name) => EPOCH_ENTRY.test(name))
  );
}

function holdsOnly(folder: string, fits: (name: string) => boolean): boolean {
  if (!existsSync(folder)) return true;
  return statSync(folder).isDirectory() && readdirSync(folder).every(fits);
}
