/**
 * RoPE's frequencies. Each step rounds to float32 as transformers' does: a
 * position multiplies the last bit's error by thousands.
 */

import { z } from "zod";
import { range } from "../arrays.ts";
import { show } from "../data/values.ts";
import { InputError } from "../errors.ts";
import { checkJson } from "./json-file.ts";

const f32 = Math.fround;
const positive = z.number().positive();

const ropeSchema = z.looseObject({
  rope_type: z.string().nullish(),
  type: z.string().nullish(),
  rope_theta: positive.nullish(),
  partial_rotary_factor: z.number().nullish(),
});

/** Version 4 of transformers writes `rope_scaling`; 5, `rope_parameters`. */
export const ropeKeys = z.object({
  rope_theta: positive.nullish(),
  rope_scaling: ropeSchema.nullish(),
  rope_parameters: ropeSchema.nullish(),
  partial_rotary_factor: z.number().nullish(),
});

type RopeKeys = z.infer<typeof ropeKeys>;

const llama3Schema = z.object({
  factor: positive,
  low_freq_factor: positive,
  high_freq_factor: positive,
  original_max_position_embeddings: positive,
});

export function ropeFrequencies(
  place: string,
  config: RopeKeys,
  { headDim, context }: { headDim: number; context: number },
): number[] {
  const rope = ropeOf(config);
  const share = rope.partial_rotary_factor ?? config.partial_rotary_factor ?? 1;
  if (share !== 1) {
    throw new InputError(
      `${place}: partial_rotary_factor ${share} is not supported. RoPE must cover the whole head.`,
    );
  }
  const frequencies = unscaledFrequencies(ropeTheta(config), headDim);
  const type = rope.rope_type ?? rope.type ?? "default";
  if (type === "default") return frequencies;
  if (type !== "llama3") {
    throw new InputError(
      `${place}: RoPE type ${show(type)} is not supported. The supported types are default and llama3.`,
    );
  }
  const settings = checkJson(
    `${place}, llama3 RoPE`,
    { original_max_position_embeddings: context, ...rope },
    llama3Schema,
  );
  return frequencies.map((frequency) => llama3(frequency, settings));
}

export function ropeTheta(config: RopeKeys): number {
  return f32(ropeOf(config).rope_theta ?? config.rope_theta ?? 10000);
}

export function unscaledFrequencies(theta: number, headDim: number): number[] {
  return range(headDim / 2).map((pair) =>
    f32(1 / f32(theta ** f32((2 * pair) / headDim))),
  );
}

function ropeOf(config: RopeKeys): z.infer<typeof ropeSchema> {
  const scaled = Object.keys(config.rope_scaling ?? {}).length > 0;
  return (scaled ? config.rope_scaling : config.rope_parameters) ?? {};
}

/** Slows the long waves, keeps the short ones, and blends those between. */
function llama3(
  frequency: number,
  settings: z.infer<typeof llama3Schema>,
): number {
  const { factor, low_freq_factor: low, high_freq_factor: high } = settings;
  const trained = settings.original_max_position_embeddings;
  const wavelength = over(2 * Math.PI, frequency);
  if (wavelength < trained / high) return frequency;
  if (wavelength > trained / low) return f32(frequency / factor);
  const kept = f32(f32(over(trained, wavelength) - low) / (high - low));
  const slowed = f32(f32(f32(1 - kept) * frequency) / factor);
  return f32(slowed + f32(kept * frequency));
}

/** PyTorch divides a number by a tensor through the tensor's reciprocal. */
function over(numerator: number, denominator: number): number {
  return f32(f32(numerator) * f32(1 / denominator));
}
