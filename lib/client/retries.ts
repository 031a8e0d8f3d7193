/** When to send a request again, and how long to wait first. */

import { setTimeout as sleep } from "node:timers/promises";
import { type ApiError, isPassing } from "./api-error.ts";

export type OnRetry = (error: ApiError, waitSeconds: number) => void;

interface RetryOptions {
  retries: number;
  onRetry?: OnRetry;
  signal?: AbortSignal;
}

const FIRST_WAIT_SECONDS = 0.25;
const MAX_WAIT_SECONDS = 5;
/** A server that asks for a longer wait than this has refused. */
const MAX_RETRY_AFTER_SECONDS = 120;

export class Retries {
  readonly #options: RetryOptions;
  #failures = 0;

  constructor(options: RetryOptions) {
    this.#options = options;
  }

  /** Only failures in a row count, so a long transfer may break many times. */
  progressed(): void {
    this.#failures = 0;
  }

  /** Waits until the next try is due, or throws if there is to be none. */
  async after(error: unknown): Promise<void> {
    const { retries, onRetry, signal } = this.#options;
    signal?.throwIfAborted();
    if (!isPassing(error) || this.#failures >= retries) throw error;
    const asked = error.retryAfterSeconds ?? 0;
    if (asked > MAX_RETRY_AFTER_SECONDS) throw error;
    const doubled = FIRST_WAIT_SECONDS * 2 ** this.#failures++;
    // Spread out, so that clients that lost one server do not return together.
    const own = Math.min(doubled, MAX_WAIT_SECONDS) * (1 - Math.random() / 4);
    const seconds = Math.max(own, asked);
    onRetry?.(error, seconds);
    await sleep(seconds * 1000, null, { signal }).catch(() =>
      signal?.throwIfAborted(),
    );
  }

  async run<Result>(attempt: () => Promise<Result>): Promise<Result> {
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        await this.after(error);
      }
    }
  }
}
