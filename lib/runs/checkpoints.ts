/**
 * `checkpoints/step-N/`: all that a run needs to go on from step N. Each is also a
 * PEFT adapter or a model. It appears whole, and is trusted only if its checksums
 * hold.
 *
 * None is ever replaced. A step that is saved again becomes `step-N-2` and so on,
 * and its earlier save goes only once that is in place.
 */

import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Checksums } from "../engine/engine.ts";
import { findDamage, hashFiles, writeChecksums } from "./checksums.ts";
import type { Fence } from "./fence.ts";
import type { LogLengths } from "./logs.ts";
import { RUN_FORMAT } from "./record.ts";
import type { RunState } from "./state.ts";
import { readStored } from "./stored.ts";

export const CHECKPOINTS = "checkpoints";

export const STATE = "state.json";

const NAME = /^step-(\d+)(?:-(\d+))?$/;
const count = z.int().min(0);

const stateSchema = z.object({
  /** The others. Without this, a list of checksums that lost a line would pass. */
  files: z.array(z.string()),
  epoch: count,
  logs: z.record(z.string(), count),
  best: z
    .object({ name: z.string().regex(/^checkpoints\/[\w-]+$/), step: count })
    .nullable(),
  state: z.looseObject({ step: count }),
});

/** A filled folder in the learner's work folder. */
export interface Draft {
  folder: string;
  /** Of those files that were hashed as they were written. */
  checksums?: Checksums;
}

/** The checkpoint with the best evaluation. `name` is its path in the run folder. */
export interface Best {
  name: string;
  step: number;
}

export interface Checkpoint {
  folder: string;
  state: RunState;
  /** Of the learner that wrote it. */
  epoch: number;
  logs: LogLengths;
  /** This one or an earlier one, so a resume winds it back with all else. */
  best: Best | null;
}

/** The path in the run folder that the next save of `step` gets. */
export function checkpointName(run: string, step: number): string {
  const last = newestFirst(run).find((saved) => saved.step === step);
  const name = `step-${String(step).padStart(6, "0")}`;
  return join(CHECKPOINTS, last ? `${name}-${last.save + 1}` : name);
}

/** The draft holds the tensors. */
export function commitCheckpoint(
  fence: Fence,
  name: string,
  { folder, checksums }: Draft,
  contents: Omit<Checkpoint, "folder">,
): void {
  const files = readdirSync(folder).sort();
  const text = JSON.stringify({ format: RUN_FORMAT, files, ...contents });
  writeFileSync(join(folder, STATE), `${text}\n`);
  writeChecksums(folder, checksums);
  if (!hasCheckpoints(fence.folder))
    fence.putFolder(CHECKPOINTS, fence.newFolder());
  fence.putFolder(name, folder);
}

export function readCheckpoint(folder: string): Checkpoint {
  const { epoch, logs, state, best } = readState(folder);
  return { folder, state: state as unknown as RunState, epoch, logs, best };
}

/** Null if it is whole. One that is whole but of a later format is an error. */
export function checkpointDamage(
  folder: string,
  known: Checksums = {},
): string | null {
  return findDamage(folder, known, (listed) =>
    listed.includes(STATE) ? readState(folder).files : [STATE],
  );
}

function readState(folder: string): z.output<typeof stateSchema> {
  return readStored(join(folder, STATE), RUN_FORMAT, stateSchema);
}

/**
 * Hashes the newest checkpoint without holding the thread, for `newestCheckpoint`:
 * gigabytes of it would otherwise outlast a learner's lease.
 */
export async function hashNewestCheckpoint(
  run: string,
): Promise<Draft | undefined> {
  try {
    const [newest] = newestFirst(run);
    const folder = newest && join(run, newest.name);
    return folder ? { folder, checksums: await hashFiles(folder) } : undefined;
  } catch {
    // Reading it again will say what is wrong.
    return undefined;
  }
}

/** The newest whole checkpoint's folder. `onDamaged` hears of any newer one. */
export function newestCheckpoint(
  run: string,
  onDamaged: (folder: string, damage: string) => void,
  hashed?: Draft,
): string | null {
  for (const { name } of newestFirst(run)) {
    const folder = join(run, name);
    const known = hashed?.folder === folder ? hashed.checksums : {};
    const damage = checkpointDamage(folder, known);
    if (damage === null) return folder;
    onDamaged(folder, damage);
  }
  return null;
}

/** All but the best, and the last save of each of the newest `keep` steps. */
export function staleCheckpoints(
  run: string,
  keep: number,
  best: Best | null,
): string[] {
  const kept = new Set<number>();
  const stale: string[] = [];
  for (const { name, step } of newestFirst(run)) {
    if (kept.size < keep && !kept.has(step)) kept.add(step);
    else if (name !== best?.name) stale.push(name);
  }
  return stale;
}

/** Each `name` is a path in the run folder. */
function newestFirst(
  run: string,
): { name: string; step: number; save: number }[] {
  return (hasCheckpoints(run) ? readdirSync(join(run, CHECKPOINTS)) : [])
    .flatMap((entry) => {
      const [, step, save = 1] = NAME.exec(entry) ?? [];
      const name = join(CHECKPOINTS, entry);
      return step ? [{ name, step: Number(step), save: Number(save) }] : [];
    })
    .sort((a, b) => b.step - a.step || b.save - a.save);
}

/** Listed: `existsSync` says no on a failing disk, and from an NFS client's cache. */
function hasCheckpoints(run: string): boolean {
  return readdirSync(run).includes(CHECKPOINTS);
}
