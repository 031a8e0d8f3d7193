/** A lease that this learner holds: its heartbeat, its job's events and its end. */

import { utimesSync } from "node:fs";
import { CohortError, FencedError } from "../../lib/errors.ts";
import { appendEvent, type LearnerEvent } from "../../lib/store/events.ts";
import { historyFile, type Status } from "../../lib/store/history.ts";
import type {
  JobStore,
  StatusChange,
  StoredJob,
} from "../../lib/store/job-store.ts";

/** A user has paused or cancelled the job. */
export class HaltedError extends CohortError {
  override name = "HaltedError";
}

export class Lease {
  readonly #store: JobStore;
  readonly #taken: StoredJob;
  readonly #stop = new AbortController();
  /** Aborts when the learner should save and let go, or has lost the lease. */
  readonly signal: AbortSignal = this.#stop.signal;

  constructor(store: JobStore, taken: StoredJob) {
    this.#store = store;
    this.#taken = taken;
  }

  /** To be called several times a lease. Gives the file touched, if it is ours. */
  renew(): string | null {
    const status = this.#status();
    if (!status) return null;
    const file = historyFile(this.#history, status.sequence);
    utimesSync(file, new Date(), new Date());
    return file;
  }

  record(event: LearnerEvent): void {
    const status = this.#status();
    if (!status) return;
    appendEvent(this.#history, status.sequence, event);
    if (event.type === "checkpoint" && status.crashes > 0) {
      this.#change(() => ({ crashes: 0 }));
    }
  }

  /** Does nothing if the lease is lost: what happens next is then not ours to say. */
  release(decide: (status: Status) => StatusChange): void {
    this.#change((status) => ({ ...decide(status), learner: null }));
  }

  get #history(): string {
    return this.#store.historyFolder(this.#taken.id);
  }

  /** The newest, or null if the lease is lost. */
  #status(): Status | null {
    const status = this.#store.get(this.#taken.id)?.status;
    if (!status || !this.#isOurs(status)) {
      this.#stop.abort(new FencedError("This learner's lease has lapsed."));
      return null;
    }
    if (status.state !== "running") {
      this.#stop.abort(new HaltedError(`The job is ${status.state}.`));
    }
    return status;
  }

  #change(decide: (status: Status) => StatusChange): void {
    this.#store.change(this.#taken.id, (status) =>
      this.#isOurs(status) ? decide(status) : null,
    );
  }

  #isOurs({ learner, epoch }: Status): boolean {
    const ours = this.#taken.status;
    return learner === ours.learner && epoch === ours.epoch;
  }
}
