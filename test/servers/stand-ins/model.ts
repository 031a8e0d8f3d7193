/**
 * A decoder in plain loops, for the stand-ins to serve. It shares no arithmetic with
 * the engine, and reads adapters as loosely as the real servers do.
 */

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { range } from "../../../lib/arrays.ts";
import {
  type Architecture,
  EMBEDDING,
  FINAL_NORM,
  HEAD,
  type Projection,
  projectionName,
} from "../../../lib/model/architecture.ts";
import { toFloat32 } from "../../../lib/model/floats.ts";
import { openSafetensors } from "../../../lib/model/safetensors.ts";
import { weightFiles } from "../../../lib/model/weights.ts";

interface Tensors {
  folder: string;
  /** Tells apart two things that were read from one folder. */
  digest: string;
  tensors: Map<string, Float32Array>;
}

export interface Lora extends Tensors {
  rank: number;
  scale: number;
}

/** One position's key and value, in each layer. */
export type Position = { key: Float32Array; value: Float32Array }[];

function readTensors(folder: string, files: string[]): Tensors {
  const tensors = new Map<string, Float32Array>();
  const hash = createHash("sha256");
  for (const path of files.map((file) => join(folder, file))) {
    const file = openSafetensors(path);
    for (const name of file.names)
      tensors.set(name, toFloat32(file.read(name)));
    file.close();
    hash.update(readFileSync(path));
  }
  return { folder, digest: hash.digest("hex").slice(0, 12), tensors };
}

export function readCheckpoint(folder: string): Tensors {
  return readTensors(folder, weightFiles(folder));
}

export function readLoraConfig(folder: string) {
  return JSON.parse(readFileSync(join(folder, "adapter_config.json"), "utf8"));
}

/** Only a module's last name is checked: under a wrong prefix, it changes nothing. */
export function readLora(folder: string): Lora {
  const { r, lora_alpha, use_rslora } = readLoraConfig(folder);
  const read = readTensors(folder, ["adapter_model.safetensors"]);
  const tensors = new Map<string, Float32Array>();
  for (const [name, values] of read.tensors) {
    if (!/\.(q|k|v|o|gate|up|down)_proj\.lora_[AB]\.weight$/.test(name)) {
      throw new Error(`${name} is unsupported LoRA weight`);
    }
    tensors.set(name.replace(/^base_model\.model\./, ""), values);
  }
  const scale = lora_alpha / (use_rslora ? Math.sqrt(r) : r);
  return { ...read, tensors, rank: r, scale };
}

function times(matrix: Float32Array, x: Float32Array): Float32Array {
  const y = new Float32Array(matrix.length / x.length);
  for (let row = 0, index = 0; row < y.length; row++) {
    let total = 0;
    for (let i = 0; i < x.length; i++) total += matrix[index++] * x[i];
    y[row] = total;
  }
  return y;
}

function addTo(y: Float32Array, x: Float32Array, scale = 1): void {
  for (let i = 0; i < y.length; i++) y[i] += scale * x[i];
}

export function logSoftmax(logits: ArrayLike<number>): number[] {
  const values = Array.from(logits);
  const top = Math.max(...values);
  const total = values.reduce((sum, x) => sum + Math.exp(x - top), 0);
  return values.map((x) => x - top - Math.log(total));
}

/** Appends the token to `past`, and gives the logits of the next. */
export function forward(
  architecture: Architecture,
  { tensors }: Tensors,
  lora: Lora | null,
  id: number,
  past: Position[],
): Float32Array {
  const { hidden, heads, kvHeads, headDim, normEpsilon } = architecture;
  const angles = architecture.ropeFrequencies.map((f) => f * past.length);
  const head = (x: Float32Array, index: number) =>
    x.subarray(index * headDim, (index + 1) * headDim);

  function norm(x: Float32Array, name: string): Float32Array {
    const weight = tensors.get(name);
    if (!weight) return x.slice();
    const mean = x.reduce((sum, value) => sum + value * value, 0) / x.length;
    const size = Math.sqrt(mean + normEpsilon);
    return x.map((value, i) => (weight[i] * value) / size);
  }

  function linear(layer: number, projection: Projection, x: Float32Array) {
    const name = projectionName(layer, projection);
    const y = times(tensors.get(`${name}.weight`), x);
    const bias = tensors.get(`${name}.bias`);
    if (bias) addTo(y, bias);
    const a = lora?.tensors.get(`${name}.lora_A.weight`);
    const b = lora?.tensors.get(`${name}.lora_B.weight`);
    if (a && b) addTo(y, times(b, times(a, x)), lora.scale);
    return y;
  }

  function rotated(layer: number, projection: "q" | "k", x: Float32Array) {
    const y = linear(layer, projection, x);
    const name = `model.layers.${layer}.self_attn.${projection}_norm.weight`;
    for (const index of range(y.length / headDim)) {
      const [given, turned] = [norm(head(y, index), name), head(y, index)];
      for (const [i, angle] of angles.entries()) {
        const j = i + headDim / 2;
        turned[i] = given[i] * Math.cos(angle) - given[j] * Math.sin(angle);
        turned[j] = given[j] * Math.cos(angle) + given[i] * Math.sin(angle);
      }
    }
    return y;
  }

  function attend(layer: number, query: Float32Array): Float32Array {
    const mixed = new Float32Array(query.length);
    for (const index of range(heads)) {
      const start = Math.floor(index / (heads / kvHeads)) * headDim;
      const [q, out] = [head(query, index), head(mixed, index)];
      const scores = past.map(({ [layer]: { key } }) => {
        let total = 0;
        for (let i = 0; i < headDim; i++) total += q[i] * key[start + i];
        return total / Math.sqrt(headDim);
      });
      for (const [place, logShare] of logSoftmax(scores).entries()) {
        const [share, { value }] = [Math.exp(logShare), past[place][layer]];
        for (let i = 0; i < headDim; i++) out[i] += share * value[start + i];
      }
    }
    return mixed;
  }

  const position: Position = [];
  past.push(position);
  const x = tensors.get(EMBEDDING).slice(id * hidden, (id + 1) * hidden);
  for (const layer of range(architecture.layers)) {
    let h = norm(x, `model.layers.${layer}.input_layernorm.weight`);
    position.push({
      key: rotated(layer, "k", h),
      value: linear(layer, "v", h),
    });
    addTo(x, linear(layer, "o", attend(layer, rotated(layer, "q", h))));
    h = norm(x, `model.layers.${layer}.post_attention_layernorm.weight`);
    const up = linear(layer, "up", h);
    const gated = linear(layer, "gate", h).map(
      (gate, i) => (gate / (1 + Math.exp(-gate))) * up[i],
    );
    addTo(x, linear(layer, "down", gated));
  }
  const output = tensors.get(architecture.tiedHead ? EMBEDDING : HEAD);
  return times(output, norm(x, FINAL_NORM));
}
