/** What a learner does to one server: tries it, gives it weights, and takes them back. */

import type { Sample, SampleRequest } from "../engine/engine.ts";
import { InputError } from "../errors.ts";
import type { Adapter } from "../model/adapter.ts";
import type { Subject } from "./check.ts";
import { type Connection, isTrouble, ServerError } from "./connection.ts";
import { BASE, type RemoteDialect, type Served } from "./dialect.ts";
import { Member } from "./member.ts";
import { isLabelOf, newLabel, prefixOf, trialName } from "./names.ts";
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
const PROBES_AT_ONCE = 8;
const TRIES = 3;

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
      await dialect.loadWeights(server, next, shelf.serverPath(name));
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

/** Readies a server for the check, undoing what a dead all-weights job left on it. */
export async function subjectOf(
  parts: HoldingParts,
  server: Connection,
  holding: Holding,
): Promise<Subject> {
  const { dialect, shelf, signal } = parts;
  const left = prefixOf(await dialect.label(server));
  if (left) await restore(parts, server, left);
  else if (await dialect.paused?.(server)) {
    throw new ServerError("away", "it is paused");
  }

  const member = new Member(dialect, server, PROBES_AT_ONCE);
  async function probe(
    served: Served,
    request: SampleRequest,
  ): Promise<Sample[]> {
    for (let tries = 1; ; tries++) {
      try {
        const errand = { served, request, seed: 0, spell: () => "" };
        return [await member.sample(errand, signal)];
      } catch (error) {
        if (tries === TRIES || !isTrouble(error, "fault")) throw error;
      }
    }
  }
  const sample = (served: Served, all: SampleRequest[]): Promise<Sample[][]> =>
    Promise.all(all.map((request) => probe(served, request)));
  return {
    label: server.label,
    tokenize: (text) => dialect.tokenize(server, text),
    context: () => dialect.context(server),
    sample: (requests) => sample(BASE, requests),
    async sampleTrial(adapter, requests): Promise<Sample[][]> {
      const name = trialName(shelf.prefix);
      await parts.shelveTrial(adapter);
      await holding.load(name).catch(withFolderAdvice);
      return sample({ type: adapter ? "adapter" : "weights", name }, requests);
    },
  };
}

async function restore(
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
  await dialect.loadWeights(server, RESTORED, shelf.serverPath(base));
}

/** A server that names the path has the route, and has looked there in vain. */
function withFolderAdvice(error: unknown): never {
  if (
    !isTrouble(error, "refusal", "fault") ||
    !/\/cohort-/.test(error.message)
  ) {
    throw error;
  }
  const message = `${error.message}; it must see the pool's folder there, or where serverFolder says`;
  throw new ServerError(error.trouble, message, error.status);
}
