/** What a logger does, and the loop that keeps it out of training's way. */

import { setImmediate } from "node:timers/promises";
import { abortable } from "../abortable.ts";
import { FencedError, messageOf } from "../errors.ts";
import type { Job } from "../job/schema.ts";
import type { Fence } from "../runs/fence.ts";
import { pause } from "../service/pause.ts";

export interface LoggedRun {
  job: Job;
  fence: Fence;
  /** Its folder's name, or its id on a cluster. */
  name: string;
}

export type Ending = "finished" | "stopped" | "failed";

/** It writes nothing until the logs hold a line, so a run can still be taken back. */
export interface Logger {
  name: string;
  /** Between two looks at the run's logs. */
  everyMs: number;
  /**
   * Sends one batch, and says whether there may be more. After a failure, the next
   * call goes on from the same place.
   */
  send(signal: AbortSignal): Promise<boolean>;
  /** Called after the last batch. */
  end?(ending: Ending, signal: AbortSignal): Promise<void>;
}

export interface Following {
  /** Sends what is left, for `ms` at the most. Never rejects. */
  close(ending: Ending, ms: number | null): Promise<void>;
  /** Sends nothing more. */
  abandon(): void;
}

const LONGEST_PAUSE_MS = 60_000;

export function follow(
  logger: Logger,
  notify: (message: string) => void,
): Following {
  const closing = new AbortController();
  const abandoned = new AbortController();
  const { signal } = abandoned;
  let failures = 0;
  let told = false;

  async function catchUp(): Promise<void> {
    for (let more = true; more && !signal.aborted; await setImmediate()) {
      more = await logger.send(signal);
      failures = 0;
    }
  }

  function abandon(): void {
    closing.abort();
    abandoned.abort();
  }

  function tell(cause: string): void {
    told = true;
    notify(
      `${logger.name} is behind: ${cause} The run folder has every metric, and the logger catches up when it can, or when \`cohort train\` resumes the run.`,
    );
  }

  async function keepUp(): Promise<void> {
    while (!closing.signal.aborted) {
      await catchUp().catch((error) => {
        if (error instanceof FencedError) abandon();
        if (signal.aborted) return;
        failures++;
        if (!told) tell(messageOf(error));
      });
      const ms = Math.min(logger.everyMs * 2 ** failures, LONGEST_PAUSE_MS);
      await pause(ms, closing.signal);
    }
  }
  const keepingUp = keepUp();

  async function finish(ending: Ending): Promise<void> {
    await keepingUp;
    await catchUp();
    if (!signal.aborted) await logger.end?.(ending, signal);
  }

  async function close(ending: Ending, ms: number | null): Promise<void> {
    if (signal.aborted) return;
    closing.abort();
    const late = new Error(
      `it had not caught up after ${Number(ms) / 1000} s.`,
    );
    const timer =
      ms === null ? undefined : setTimeout(() => abandoned.abort(late), ms);
    try {
      await abortable(finish(ending), signal);
    } catch (error) {
      const isFault = signal.aborted
        ? error === late
        : !(error instanceof FencedError);
      // An outage that has lasted since its notice needs no other.
      if (isFault && failures === 0) tell(messageOf(error));
    } finally {
      clearTimeout(timer);
    }
  }

  return { close, abandon };
}
