/**
 * Reads an NF4 matrix as bitsandbytes saves one: its codes under the weight's own
 * name, and beside them its scales, its tables and a tensor of JSON.
 */

import { z } from "zod";
import { InputError } from "../errors.ts";
import { type Architecture, weightList } from "./architecture.ts";
import { toFloat32 } from "./floats.ts";
import { checkJson } from "./json-file.ts";
import { BLOCK, GROUP, joinBlocks, type Nf4 } from "./nf4.ts";
import { hasWeights, openWeights, type Weights } from "./weights.ts";

const stateSchema = z.object({
  shape: z.array(z.int()),
  blocksize: z.literal(BLOCK, `only blocks of ${BLOCK} are supported`),
  nested_blocksize: z
    .literal(GROUP, `only groups of ${GROUP} are supported`)
    .optional(),
  nested_offset: z.number().optional(),
});

const stateName = (name: string): string =>
  `${name}.quant_state.bitsandbytes__nf4`;

/** A module that the quantisation skipped is stored as an ordinary matrix. */
export function isStoredNf4(file: Weights, name: string): boolean {
  return file.has(stateName(name));
}

/** Null if the weights have not been downloaded. */
export function storedNf4Names(
  folder: string,
  architecture: Architecture,
): Set<string> | null {
  if (!hasWeights(folder)) return null;
  const file = openWeights(folder);
  const names = weightList(architecture).map(({ name }) => name);
  const stored = names.filter((name) => isStoredNf4(file, name));
  file.close();
  return new Set(stored);
}

export function readNf4(file: Weights, name: string, shape: number[]): Nf4 {
  const state = readState(file, name);
  const fault = (reason: string): InputError =>
    new InputError(`${file.folder}: ${name} ${reason}.`);
  if (String(state.shape) !== String(shape)) {
    throw fault(
      `has shape [${state.shape.join(", ")}], but the model's configuration calls for [${shape.join(", ")}]`,
    );
  }
  function bytes(suffix: string, length: number): Uint8Array {
    const found = file.readBytes(name + suffix).bytes;
    if (found.length === length) return found;
    throw fault(
      `is damaged: ${name + suffix} has ${found.length} bytes, not ${length}. Copy or download the model again`,
    );
  }
  const floats = (suffix: string, length: number): Float32Array =>
    toFloat32(file.read(name + suffix, [length]));

  const size = shape.reduce((a, b) => a * b);
  const count = Math.ceil(size / BLOCK);
  const codes = bytes("", Math.ceil(size / 2));
  const levels = floats(".quant_map", 16);
  if (state.nested_offset === undefined) {
    const steps = new Float32Array(256).fill(1);
    const groups = floats(".absmax", count);
    return {
      shape,
      blocks: joinBlocks(codes),
      levels,
      steps,
      offset: 0,
      groups,
    };
  }
  return {
    shape,
    blocks: joinBlocks(codes, bytes(".absmax", count)),
    levels,
    steps: floats(".nested_quant_map", 256),
    offset: state.nested_offset,
    groups: floats(".nested_absmax", Math.ceil(count / GROUP)),
  };
}

function readState(file: Weights, name: string): z.infer<typeof stateSchema> {
  const place = `${file.folder}: ${stateName(name)}`;
  const text = new TextDecoder().decode(file.readBytes(stateName(name)).bytes);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    throw new InputError(
      `${place} is not JSON. Copy or download the model again.`,
    );
  }
  return checkJson(place, json, stateSchema);
}
