/** The inference server that a worker runs itself, in place of an engine. */

import type { Precision, Quantize } from "../../lib/engine/engine.ts";
import type { ModelForm } from "../../lib/pools/pool.ts";
import type { Model, Models } from "./models.ts";

type Start = (folder: string, form: ModelForm) => Promise<Model>;

/** One server at a time. Another base model takes its place. */
export class OwnServer implements Models {
  readonly #start: Start;
  #open: { key: string; model: Promise<Model> } | undefined;

  constructor(start: Start) {
    this.#start = start;
  }

  open(
    folder: string,
    precision: Precision,
    quantize?: Quantize,
  ): Promise<Model> {
    const key = `${precision} ${quantize ?? null} ${folder}`;
    if (this.#open?.key === key) return this.#open.model;
    const model = this.close().then(() =>
      this.#start(folder, { precision, quantize }),
    );
    this.#open = { key, model };
    model.catch(() => {
      if (this.#open?.model === model) this.#open = undefined;
    });
    return model;
  }

  async discard(model: Model): Promise<void> {
    const open = this.#open;
    if ((await open?.model.catch(() => null)) !== model) return;
    if (this.#open === open) await this.close();
  }

  async close(): Promise<void> {
    const open = this.#open;
    this.#open = undefined;
    await open?.model.then(({ engine }) => engine.close()).catch(() => {});
  }
}
