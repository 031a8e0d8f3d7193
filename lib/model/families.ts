/** How each `model_type` departs from the plain Llama decoder. */

import type { Projection } from "./architecture.ts";

export interface Family {
  /** The class that a checkpoint lists under `architectures`. */
  className: string;
  /** What transformers assumes for a key that `config.json` leaves out. */
  defaults: { context: number; kvHeads?: number; headDim?: number };
  biased(switches: { attention: boolean; mlp: boolean }): Projection[];
  qkNorm: boolean;
}

const ATTENTION: Projection[] = ["q", "k", "v", "o"];
const MLP: Projection[] = ["gate", "up", "down"];

export const FAMILIES: ReadonlyMap<string, Family> = new Map(
  Object.entries<Family>({
    llama: {
      className: "LlamaForCausalLM",
      defaults: { context: 2048 },
      biased: ({ attention, mlp }) => [
        ...(attention ? ATTENTION : []),
        ...(mlp ? MLP : []),
      ],
      qkNorm: false,
    },
    qwen2: {
      className: "Qwen2ForCausalLM",
      defaults: { context: 32768, kvHeads: 32 },
      biased: () => ["q", "k", "v"],
      qkNorm: false,
    },
    qwen3: {
      className: "Qwen3ForCausalLM",
      defaults: { context: 32768, kvHeads: 32, headDim: 128 },
      biased: ({ attention }) => (attention ? [...ATTENTION] : []),
      qkNorm: true,
    },
  }),
);
