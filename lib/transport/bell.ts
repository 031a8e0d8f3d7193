/** Wakes those who wait for something that they will then go and look for. */
export class Bell {
  readonly #sleepers = new Set<() => void>();
  #rings = 0;

  /** A ring between a look and a wait shows as a change in this count. */
  get rings(): number {
    return this.#rings;
  }

  ring(): void {
    this.#rings++;
    for (const wake of [...this.#sleepers]) wake();
  }

  /** Waits for a ring, or `ms` at most. Rejects with the signal's reason. */
  next(signal?: AbortSignal, ms?: number): Promise<void> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const wake = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", wake);
        this.#sleepers.delete(wake);
        if (signal?.aborted) reject(signal.reason);
        else resolve();
      };
      const timer = ms === undefined ? undefined : setTimeout(wake, ms);
      signal?.addEventListener("abort", wake);
      this.#sleepers.add(wake);
    });
  }
}
