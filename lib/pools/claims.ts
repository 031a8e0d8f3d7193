/**
 * Who is using a pool. Adapters share one, and a job that trains all weights has it
 * alone. Jobs are served in the order that they came, so neither kind starves.
 *
 * A claim is an empty file in the pool's folder, which its learner keeps touching:
 *
 *     claims-v1/PLACE.PREFIX.OWNER.EPOCH.shared|sole
 */

import {
  mkdirSync,
  readdirSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { isSystemError, OutageError } from "../errors.ts";
import { pause } from "../service/pause.ts";

export interface Claimant {
  /** Of the names of its weights. */
  prefix: string;
  /** Letters and digits, the same in each epoch of one job. */
  owner: string;
  epoch: number;
  sole: boolean;
}

interface Entry extends Claimant {
  file: string;
  place: number;
}

const CLAIMS = "claims-v1";
const NAME = /^(\d+)\.([\w-]+)\.(\w+)\.(\d+)\.(shared|sole)$/;
/** A claim that has not been touched for this long is a dead learner's. */
export const LAPSE_MS = 120_000;
const POLL_MS = 250;

export class Claim {
  readonly #file: string;

  private constructor(file: string) {
    this.#file = file;
  }

  /** Waits for its turn, and calls `onWait` meanwhile. */
  static async take(
    folder: string,
    me: Claimant,
    signal: AbortSignal,
    onWait: () => void,
  ): Promise<Claim> {
    const { file, place } = await queueUp(folder, me, signal);
    const claim = new Claim(file);
    try {
      for (;;) {
        claim.renew();
        const ahead = evict(folder, me).filter((other) => other.place < place);
        if (!ahead.some(({ sole }) => sole || me.sole)) return claim;
        onWait();
        await pause(POLL_MS, signal);
        signal.throwIfAborted();
      }
    } catch (error) {
      claim.release();
      throw error;
    }
  }

  /** Throws an `OutageError` if another learner has removed it. */
  renew(): void {
    const now = new Date();
    try {
      utimesSync(this.#file, now, now);
    } catch (error) {
      if (!isSystemError(error)) throw error;
      throw new OutageError(
        `This learner's claim on its pool has gone (${error.code}): another has taken its place, or the pool's folder was cleared.`,
      );
    }
  }

  release(): void {
    rmSync(this.#file, { force: true });
  }
}

export function claimedPrefixes(folder: string): Set<string> {
  return new Set(entries(folder).map(({ prefix }) => prefix));
}

/** Of two that come at once, at least one sees the other, and goes to the back. */
async function queueUp(
  folder: string,
  me: Claimant,
  signal: AbortSignal,
): Promise<Pick<Entry, "file" | "place">> {
  mkdirSync(join(folder, CLAIMS), { recursive: true });
  for (;;) {
    const place = 1 + Math.max(0, ...entries(folder).map((one) => one.place));
    const kind = me.sole ? "sole" : "shared";
    const name = [place, me.prefix, me.owner, me.epoch, kind].join(".");
    const file = join(folder, CLAIMS, name);
    writeFileSync(file, "");
    const rivals = entries(folder).filter((other) => other.place >= place);
    if (rivals.length === 1) return { file, place };
    rmSync(file, { force: true });
    await pause(POLL_MS * Math.random(), signal);
    signal.throwIfAborted();
  }
}

/** Removes the claims of dead learners, and of this job's earlier ones. */
function evict(folder: string, me: Claimant): Entry[] {
  return entries(folder).filter(({ file, prefix, owner, epoch }) => {
    if (prefix === me.prefix) return true;
    const touched = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    const replaced = owner === me.owner && epoch <= me.epoch;
    if (!replaced && Date.now() - touched < LAPSE_MS) return true;
    rmSync(file, { force: true });
    return false;
  });
}

function entries(folder: string): Entry[] {
  return readdirSync(join(folder, CLAIMS)).flatMap((name) => {
    const [, place, prefix, owner, epoch, kind] = name.match(NAME) ?? [];
    if (!prefix || !owner) return [];
    const file = join(folder, CLAIMS, name);
    const numbers = { place: Number(place), epoch: Number(epoch) };
    return { file, prefix, owner, ...numbers, sole: kind === "sole" };
  });
}
