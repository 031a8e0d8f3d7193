/** Lets so many pieces of work run at once, and the rest wait in order. */
export class Slots {
  readonly #waiting: { count: number; enter(): void }[] = [];
  #free: number;

  constructor(count: number) {
    this.#free = count;
  }

  /** Work that takes several slots waits until it has them all. */
  async use<T>(work: () => Promise<T>, count = 1): Promise<T> {
    if (this.#waiting.length === 0 && count <= this.#free) this.#free -= count;
    else
      await new Promise<void>((enter) => this.#waiting.push({ count, enter }));
    try {
      return await work();
    } finally {
      this.#free += count;
      this.#admit();
    }
  }

  #admit(): void {
    for (let [next] = this.#waiting; next; [next] = this.#waiting) {
      if (next.count > this.#free) return;
      this.#waiting.shift();
      this.#free -= next.count;
      next.enter();
    }
  }
}
