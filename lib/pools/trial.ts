/** Test weights, whose effect no rounding can hide or fake. */

import { rm } from "node:fs/promises";
import { join } from "node:path";
import { at } from "../arrays.ts";
import {
  type Adapter,
  type AdapterShape,
  adapterLayout,
  initialAdapter,
} from "../model/adapter.ts";
import { type Architecture, FINAL_NORM } from "../model/architecture.ts";
import { toBfloat16, toFloat16, toFloat32 } from "../model/floats.ts";
import { openSafetensors, type StoredTensor } from "../model/safetensors.ts";
import { streamSafetensors } from "../model/safetensors-writer.ts";
import { weightFiles } from "../model/weights.ts";
import { randomStream } from "../random.ts";
import { type Exchange, gap, logprobsOf, type Scorer } from "./scorer.ts";
import { linkModel } from "./shelf.ts";

/** The least that a test adapter moves the log-probs, in nats a token. */
const CLEAR_EFFECT = 1;
const STRENGTHS = [0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.4];

/** The mildest that will do, since a wild one would magnify the server's rounding. */
export async function clearAdapter(
  scorer: Scorer,
  architecture: Architecture,
  shape: AdapterShape,
  exchanges: Exchange[],
): Promise<Adapter> {
  for (let index = 0; ; index++) {
    const adapter = trialAdapter(architecture, shape, at(STRENGTHS, index));
    const adapted = await scorer.adapted(adapter, exchanges);
    const clear = gap(adapted, logprobsOf(exchanges)) >= CLEAR_EFFECT;
    if (clear || index === STRENGTHS.length - 1) return adapter;
  }
}

/** It adds about `strength` times its input's size to each projection's output. */
export function trialAdapter(
  architecture: Architecture,
  { rank, alpha, targets }: AdapterShape,
  strength: number,
): Adapter {
  const modules = targets.map((target) => `${target}_proj` as const);
  const settings = { rank, alpha, targets: modules };
  const adapter = initialAdapter(architecture, settings, 0);
  const bound = (3 * strength * Math.sqrt(rank)) / alpha;
  const random = randomStream(0);
  const { matrices } = adapterLayout(architecture, adapter);
  for (const values of adapter.layers) {
    for (const { factor, offset, size } of matrices) {
      if (factor === "A") continue;
      for (let i = offset; i < offset + size; i++) {
        values[i] = (2 * random() - 1) * bound;
      }
    }
  }
  return adapter;
}

/** The log-probs of `writeTrialModel`'s model are the base's at this temperature. */
export const TRIAL_TEMPERATURE = 2;

/** The base model with its last norm, and so every logit, halved. */
export async function writeTrialModel(
  base: string,
  folder: string,
): Promise<void> {
  await linkModel(base, folder);
  for (const shard of weightFiles(base)) {
    const file = openSafetensors(join(base, shard));
    try {
      if (!file.names.includes(FINAL_NORM)) continue;
      const tensors = file.names.map((name) => ({
        name,
        ...file.describe(name),
        read: () =>
          name === FINAL_NORM ? halved(file.read(name)) : file.read(name).bytes,
      }));
      // It may be a link to the base's own.
      await rm(join(folder, shard));
      await streamSafetensors(join(folder, shard), tensors, { format: "pt" });
    } finally {
      file.close();
    }
  }
}

function halved(tensor: StoredTensor): Uint8Array {
  const values = toFloat32(tensor).map((value) => value / TRIAL_TEMPERATURE);
  if (tensor.dtype === "BF16") return toBfloat16(values);
  if (tensor.dtype === "F16") return toFloat16(values);
  return new Uint8Array(values.buffer);
}
