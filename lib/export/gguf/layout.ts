/** Where llama.cpp's decoders differ from transformers': names, and rows' order. */

import { InputError } from "../../errors.ts";
import type { Architecture } from "../../model/architecture.ts";

const NAMES: Record<string, string> = {
  embed_tokens: "token_embd",
  lm_head: "output",
  norm: "output_norm",
  input_layernorm: "attn_norm",
  post_attention_layernorm: "ffn_norm",
  q_norm: "attn_q_norm",
  k_norm: "attn_k_norm",
  q_proj: "attn_q",
  k_proj: "attn_k",
  v_proj: "attn_v",
  o_proj: "attn_output",
  gate_proj: "ffn_gate",
  up_proj: "ffn_up",
  down_proj: "ffn_down",
};

/** `model.layers.3.self_attn.q_proj.bias` is `blk.3.attn_q.bias`. */
export function ggufName(name: string): string {
  const [module = "", part] = name.split(".").slice(-2);
  const layer = /^model\.layers\.(\d+)\./.exec(name)?.[1];
  return `${layer ? `blk.${layer}.` : ""}${NAMES[module]}.${part}`;
}

/**
 * In a head of size d, transformers' RoPE pairs row j with row j + d/2. llama.cpp's
 * Llama pairs neighbours, so the rows of q and k are interleaved. Its Qwen does not.
 * `bytes` is whole heads of the weight `name`, or of an adapter's B on it.
 */
export function inRopeOrder(
  { family, headDim }: Architecture,
  name: string,
  bytes: Uint8Array,
  rowBytes: number,
): Uint8Array {
  if (family !== "llama" || !/\.[qk]_proj\./.test(name)) return bytes;
  const ordered = new Uint8Array(bytes.length);
  for (let row = 0; row * rowBytes < bytes.length; row++) {
    const within = row % headDim;
    const from = row - within + (within % 2) * (headDim / 2) + (within >> 1);
    const source = bytes.subarray(from * rowBytes, (from + 1) * rowBytes);
    ordered.set(source, row * rowBytes);
  }
  return ordered;
}

/** Shapes that transformers allows a family, and llama.cpp does not. */
export function requireGgufShape(architecture: Architecture): void {
  const { family, biased, heads, headDim, hidden } = architecture;
  const refuse = (what: string): never => {
    throw new InputError(
      `llama.cpp cannot run a ${family} model ${what}, so it has no GGUF form.`,
    );
  };
  if (family === "qwen3" && biased.length > 0) refuse("with attention_bias");
  if (family === "qwen2" && heads * headDim !== hidden) {
    refuse("whose heads do not add up to its hidden_size");
  }
}
