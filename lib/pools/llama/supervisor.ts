/**
 * Keeps one llama-server running. It reads weights only as it starts, so work that
 * needs others waits until it is idle, and then has it started again.
 */

import { OutageError } from "../../errors.ts";
import { Slots } from "../../slots.ts";
import { type Launch, LlamaProcess } from "./process.ts";

export class Supervisor {
  #process: LlamaProcess | null = null;
  readonly #working = new Set<Promise<unknown>>();
  readonly #turn = new Slots(1);
  #closed = false;

  /** The server keeps these weights until `work` has ended. */
  async use<T>(
    launch: Launch,
    work: (server: LlamaProcess) => Promise<T>,
  ): Promise<T> {
    const { working } = await this.#turn.use(async () => {
      const working = work(await this.#serving(launch));
      const ended = working.catch(() => {});
      this.#working.add(ended);
      void ended.then(() => this.#working.delete(ended));
      // Wrapped, or the next turn would wait for it.
      return { working };
    });
    return working;
  }

  /** Stops the server once it is idle, if it was started with this file. */
  retire(file: string): Promise<void> {
    return this.#turn.use(async () => {
      const { model, adapter } = this.#process?.launch ?? {};
      if (file === model || file === adapter) await this.#stopWhenIdle();
    });
  }

  /** Stops it at once. Work in hand rejects. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#process?.stop();
  }

  checkOpen(): void {
    if (this.#closed) throw new OutageError("llama-server has been stopped.");
  }

  async #serving(wanted: Launch): Promise<LlamaProcess> {
    const running = this.#process;
    if (running && !running.end && suits(running.launch, wanted))
      return running;
    await this.#stopWhenIdle();
    this.checkOpen();
    this.#process = new LlamaProcess(wanted);
    await this.#process.ready();
    return this.#process;
  }

  async #stopWhenIdle(): Promise<void> {
    await Promise.all(this.#working);
    await this.#process?.stop();
    this.#process = null;
  }
}

function suits(running: Launch, wanted: Launch): boolean {
  return (
    running.model === wanted.model &&
    running.adapter === wanted.adapter &&
    running.slotTokens === wanted.slotTokens
  );
}
