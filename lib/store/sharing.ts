/**
 * Shows that a cluster's APIs and learners have one run store. Each keeps a file
 * under `members/`, and looks there for those of the others on the roster. A copy
 * of the store, or another disk at the same path, lacks them.
 *
 * Only a service that is starting judges, so a wrong one ends no other.
 */

import { mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { InputError, isSystemError, OutageError } from "../errors.ts";
import { remove } from "../runs/durable.ts";
import { pause } from "../service/pause.ts";
import type { Roster, Service } from "../transport/transport.ts";

const LONGEST_BEAT_MS = 1000;
/** A file is written again many times in this, so an older one's member is dead. */
const ABANDONED_MS = 24 * 3600 * 1000;

interface SharingParts {
  dataFolder: string;
  /** This member's, on the roster. */
  id: string;
  roster: Roster;
  leaseMs: number;
  /** Hears when the stores seem to differ, and null if that passes. */
  onDoubt(message: string | null): void;
}

export function usesStore(service: Service): boolean {
  return service === "api" || service === "learner";
}

/** Until the signal aborts. Rejects with an `InputError` if the stores differ. */
export async function shareStore(
  parts: SharingParts,
  signal: AbortSignal,
): Promise<void> {
  const folder = resolve(parts.dataFolder, "members");
  const file = join(folder, parts.id);
  const beatMs = Math.min(LONGEST_BEAT_MS, parts.leaseMs / 4);
  const sign = (): boolean =>
    attempt(() => {
      mkdirSync(folder, { recursive: true });
      writeFileSync(file, "");
    });
  try {
    while (!sign() && !signal.aborted) await pause(beatMs, signal);
    attempt(() => sweep(folder));
    await compare(parts, folder, beatMs, signal);
    while (!signal.aborted) {
      await pause(parts.leaseMs / 4, signal);
      sign();
    }
  } finally {
    attempt(() => remove(file));
  }
}

/** Waits over a lease, in which a dead member leaves the roster and NFS catches up. */
async function compare(
  { id, roster, leaseMs, onDoubt, dataFolder }: SharingParts,
  folder: string,
  beatMs: number,
  signal: AbortSignal,
): Promise<void> {
  let unseen: string[] | undefined;
  let doubted = false;
  for (let beats = 0; !signal.aborted; await pause(beatMs, signal)) {
    const listed = await storeUsers(roster);
    if (!listed.includes(id)) continue;
    unseen = (unseen ?? listed).filter(
      (other) => listed.includes(other) && isMissing(join(folder, other)),
    );
    const [other] = unseen;
    if (other === undefined) return doubted ? onDoubt(null) : undefined;
    const message = `${other} uses the same Redis, but not this run store, ${resolve(dataFolder)}. Mount one shared folder as the --data-dir of every API and learner, or give each cluster its own --redis-prefix.`;
    // Of two that start together, the younger gives up first.
    const leases = listed.indexOf(other) < listed.indexOf(id) ? 1.5 : 3;
    if (beats * beatMs > leases * leaseMs) throw new InputError(message);
    if (beats++ > 1 && !doubted) {
      onDoubt(message);
      doubted = true;
    }
  }
}

/** Oldest first, and none while Redis is away. */
async function storeUsers(roster: Roster): Promise<string[]> {
  try {
    const members = await roster.members();
    return members.flatMap(({ id, service }) => (usesStore(service) ? id : []));
  } catch (error) {
    if (error instanceof OutageError) return [];
    throw error;
  }
}

function isMissing(file: string): boolean {
  return !attempt(() => statSync(file));
}

function sweep(folder: string): void {
  for (const name of readdirSync(folder)) {
    const file = join(folder, name);
    if (Date.now() - statSync(file).mtimeMs > ABANDONED_MS) remove(file);
  }
}

/** False if the system refused, as on a full disk. */
function attempt(action: () => unknown): boolean {
  try {
    action();
    return true;
  } catch (error) {
    if (isSystemError(error)) return false;
    throw error;
  }
}
