/**
 * The weights that a learner has published, which a worker in the same process
 * reads directly and the gRPC server hands to the others. It holds the published
 * arrays themselves: an adapter is tens of megabytes.
 */

import { FencedError, OutageError } from "../errors.ts";
import type { BaseModel } from "../model/peft.ts";
import { Bell } from "./bell.ts";
import { type Line, lineName, type Policy, policyName } from "./messages.ts";
import type {
  ModelFiles,
  WeightSink,
  WeightSource,
  Weights,
} from "./transport.ts";

/** The version has gone, and its line has a later one. */
export class WithdrawnError extends OutageError {
  override name = "WithdrawnError";
}

interface OpenLine {
  epoch: number;
  base: BaseModel & ModelFiles;
  versions: Map<number, Weights>;
  newest: number | null;
  /** Rings at each new version, and when the line ends. */
  changes: Bell;
}

export class MemoryWeights implements WeightSink, WeightSource {
  readonly #byJob = new Map<string, OpenLine>();

  async begin(line: Line, base: BaseModel & ModelFiles): Promise<void> {
    const earlier = this.#byJob.get(line.job);
    if (earlier?.epoch === line.epoch) return;
    if (earlier && earlier.epoch > line.epoch) {
      throw new FencedError(`Cannot begin ${lineName(line)}: ${TAKEN_OVER}`);
    }
    this.#byJob.set(line.job, {
      epoch: line.epoch,
      base,
      versions: new Map(),
      newest: null,
      changes: new Bell(),
    });
    earlier?.changes.ring();
  }

  async publish(policy: Policy, weights: Weights): Promise<void> {
    const open = this.#byJob.get(policy.job);
    if (open?.epoch !== policy.epoch) {
      const overtaken = open && open.epoch > policy.epoch;
      throw new FencedError(
        `Cannot publish ${policyName(policy)}: ${overtaken ? TAKEN_OVER : "its line is not open."}`,
      );
    }
    open.versions.set(policy.version, weights);
    open.newest = Math.max(open.newest ?? 0, policy.version);
    open.changes.ring();
  }

  async withdrawBefore(policy: Policy): Promise<void> {
    const versions = this.#find(policy)?.versions;
    for (const version of versions?.keys() ?? []) {
      if (version < policy.version) versions?.delete(version);
    }
  }

  async end(line: Line): Promise<void> {
    const open = this.#find(line);
    if (open) this.#byJob.delete(line.job);
    open?.changes.ring();
  }

  async base(line: Line): Promise<string> {
    return this.baseModel(line).folder;
  }

  baseModel(line: Line): BaseModel & ModelFiles {
    return this.#require(line).base;
  }

  async newest(policy: Policy): Promise<Policy> {
    const { newest } = this.#require(policy);
    if (newest === null || newest < policy.version) throw unpublished(policy);
    return { job: policy.job, epoch: policy.epoch, version: newest };
  }

  async fetch(policy: Policy): Promise<Weights> {
    const { versions, newest } = this.#require(policy);
    const weights = versions.get(policy.version);
    if (weights !== undefined) return weights;
    if (newest === null || newest <= policy.version) throw unpublished(policy);
    throw new WithdrawnError(
      `${policyName(policy)} has been withdrawn. The newest version is ${newest}.`,
    );
  }

  /**
   * The line's newest version (null before the first), now and at each change. A
   * slow reader skips versions. It ends with the line, or when the signal aborts.
   */
  async *watch(line: Line, signal: AbortSignal): AsyncGenerator<number | null> {
    const open = this.#require(line);
    let told: number | null | undefined;
    while (!signal.aborted && this.#find(line) === open) {
      if (open.newest === told) {
        await open.changes.next(signal).catch(() => {});
      } else {
        told = open.newest;
        yield told;
      }
    }
  }

  #find({ job, epoch }: Line): OpenLine | undefined {
    const open = this.#byJob.get(job);
    return open?.epoch === epoch ? open : undefined;
  }

  #require(line: Line): OpenLine {
    const open = this.#find(line);
    if (open) return open;
    throw new OutageError(
      `There are no weights of ${lineName(line)}: the line has ended, or has not begun.`,
    );
  }
}

const TAKEN_OVER = "another learner has taken the job over.";

export function unpublished(policy: Policy): OutageError {
  return new OutageError(`No weights are published as ${policyName(policy)}.`);
}
