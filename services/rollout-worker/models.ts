/** The loaded models that a worker samples from. */

import type { Engine, Precision, Quantize } from "../../lib/engine/engine.ts";
import type { Tokenizer } from "../../lib/model/tokenizer.ts";
import type { Sampler } from "../../lib/pools/pool.ts";

export interface Model<Kind = Sampler> {
  engine: Kind;
  tokenizer: Tokenizer;
}

export interface Models {
  /** The same engine each time, for as long as it is loaded. */
  open(
    folder: string,
    precision: Precision,
    quantize?: Quantize,
  ): Promise<Model>;
  /** Its engine has crashed or hung, or is of no more use. Never rejects. */
  discard(model: Model): Promise<void>;
}

/** A base model that is someone else's to close. */
export function oneModel(
  engine: Engine,
  tokenizer: Model["tokenizer"],
): Models {
  return {
    open: async () => ({ engine, tokenizer }),
    async discard(): Promise<void> {},
  };
}
