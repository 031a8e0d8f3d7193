/** Diagnoses a run folder, also while a learner is writing to it. */

import { join } from "node:path";
import type { Job } from "../job/schema.ts";
import { LogTail } from "../runs/log-tail.ts";
import { type Log, logName } from "../runs/logs.ts";
import { Slots } from "../slots.ts";
import { Diagnoser } from "./diagnose.ts";
import type { EvalLine } from "./history.ts";
import type { StepLine } from "./point.ts";

/** Reads each line once, unless the run goes back to a checkpoint. */
export class RunFollower {
  readonly #job: Job;
  readonly #folder: string;
  #read: ReturnType<typeof unread>;
  readonly #turn = new Slots(1);

  constructor(job: Job, folder: string) {
    this.#job = job;
    this.#folder = folder;
    this.#read = unread(job, folder);
  }

  catchUp(): Promise<Diagnoser> {
    return this.#turn.use(() => this.#readOn());
  }

  async #readOn(): Promise<Diagnoser> {
    const { steps, evals, pending, diagnoser } = this.#read;
    for (;;) {
      // In this order, no step is seen without the evaluations that came before it.
      const lines = await steps.next();
      let more = await evals.next();
      for (; more?.length; more = await evals.next()) pending.push(...more);
      if (!lines || !more) break;
      diagnoser.replay(lines, pending);
      if (lines.length === 0) return diagnoser;
    }
    this.#read = unread(this.#job, this.#folder);
    return this.#readOn();
  }
}

function unread(
  job: Job,
  folder: string,
): {
  steps: LogTail<StepLine>;
  evals: LogTail<EvalLine>;
  pending: EvalLine[];
  diagnoser: Diagnoser;
} {
  const file = (log: Log): string => join(folder, logName(log));
  return {
    steps: new LogTail(file("metrics")),
    evals: new LogTail(file("evals")),
    pending: [],
    diagnoser: new Diagnoser(job),
  };
}
