/** How a learner gives one server weights, and takes them back. */

import { InputError } from "../errors.ts";
import type { Adapter } from "../model/adapter.ts";
import { type Connection, isTrouble } from "./connection.ts";
import type { RemoteDialect } from "./dialect.ts";
import { isLabelOf, newLabel, prefixOf } from "./names.ts";
import type { Shelf } from "./shelf.ts";

export interface HoldingParts {
  dialect: RemoteDialect;
  shelf: Shelf;
  /** Throws unless this learner still has its claim. It comes before each change. */
  fence(): void;
  /** Puts the test weights on the shelf, if they are not there yet. */
  shelveTrial(adapter: Adapter | null): Promise<void>;
  signal: AbortSignal;
}

/** One kind of weights on one server. */
export interface Holding {
  /** The names whose folders the server may yet read. */
  readonly inUse: Set<string>;
  /** False if the server has lost what it was given, as a restart makes it. */
  intact(): Promise<boolean>;
  load(name: string): Promise<void>;
  /** Unloads this line's other weights, where they take room. */
  keepOnly(names: Set<string>): Promise<void>;
  /** Leaves it as it was before this line came. */
  vacate(): Promise<void>;
}

/** The label of a server that has been given its base model back. */
const RESTORED = "base";

export function adapterHolding(
  { dialect, shelf, fence }: HoldingParts,
  server: Connection,
): Holding {
  const inUse = new Set<string>();
  let listed = new Set<string>();
  const list = async (): Promise<void> => {
    listed = new Set(await dialect.adapters(server));
  };
  async function keepOnly(names: Set<string>): Promise<void> {
    for (const name of listed) {
      const own = prefixOf(name) === shelf.prefix;
      if (own ? names.has(name) : !shelf.isOrphan(name)) continue;
      fence();
      await dialect.unloadAdapter(server, name).catch((error) => {
        // Another learner may be clearing the same orphan.
        if (own || !isTrouble(error, "refusal")) throw error;
      });
      listed.delete(name);
    }
    for (const name of inUse) if (!listed.has(name)) inUse.delete(name);
  }
  return {
    inUse,
    async intact(): Promise<boolean> {
      await list();
      const lost = [...inUse].filter((name) => !listed.has(name));
      for (const name of lost) inUse.delete(name);
      return lost.length === 0;
    },
    async load(name): Promise<void> {
      inUse.add(name);
      if (listed.has(name)) return;
      fence();
      await dialect.loadAdapter(server, name, shelf.serverPath(name));
      listed.add(name);
    },
    keepOnly,
    vacate: () => list().then(() => keepOnly(new Set())),
  };
}

export function weightsHolding(
  parts: HoldingParts,
  server: Connection,
): Holding {
  const { dialect, shelf, fence } = parts;
  const inUse = new Set<string>();
  /** What the server should show, unless a load has failed. */
  let label: string | null = null;
  let touched = false;
  return {
    inUse,
    async intact(): Promise<boolean> {
      const shown = await dialect.label(server);
      if (shown === label && !(await dialect.paused?.(server))) return true;
      label = null;
      if (touched && (await dialect.paused?.(server))) await this.vacate();
      return false;
    },
    async load(name): Promise<void> {
      if (isLabelOf(label, name)) return;
      fence();
      inUse.clear();
      inUse.add(name);
      const next = newLabel(name);
      [label, touched] = [null, true];
      await dialect.loadWeights(server, next, shelf.serverPath(name), fence);
      label = next;
    },
    async keepOnly(): Promise<void> {},
    async vacate(): Promise<void> {
      if (!touched) return;
      const shown = prefixOf(await dialect.label(server));
      if (shown || (await dialect.paused?.(server))) {
        await restore(parts, server, shelf.prefix);
      }
      [label, touched] = [null, false];
      inUse.clear();
    },
  };
}

/** Loads the base model that the line with this prefix kept. */
export async function restore(
  { dialect, shelf, fence }: HoldingParts,
  server: Connection,
  prefix: string,
): Promise<void> {
  const base = shelf.baseOf(prefix);
  if (base === null) {
    throw new InputError(
      `${dialect.name}, as ${server.label}, still has the weights of a job that trained all of them. Restart it.`,
    );
  }
  fence();
  await dialect.loadWeights(server, RESTORED, shelf.serverPath(base), fence);
}
