/** Runs programs on the CPU, and notes what each was given and what it gave. */

import { at, range } from "../../lib/arrays.ts";
import { type Cell, tidy } from "../../lib/engine/executor.ts";
import { Compiler, type FirstCall } from "../../lib/engine/xla/compiler.ts";
import { castTo, storageOf, type Type } from "../../lib/engine/xla/storage.ts";
import { type Tensor, tf } from "../../lib/engine/xla/tensorflow.ts";
import { type Seeded, seededTensor } from "./seeded.ts";

export interface Recorded {
  name: string;
  text: string;
  /** Each names an input, or as `PROGRAM/N` an earlier program's output. */
  inputs: string[];
  /** The inputs that the last outputs replace, in place. */
  variables: number[];
  /** A sample of each output's values. */
  outputs: number[][];
}

/** Of a larger output, the values at multiples of this prime, wrapped around. */
const SAMPLE = { values: 4096, stride: 1_000_003 };

export class Recorder {
  readonly compiler = new Compiler((call) => this.#calls.push(call));
  readonly sample = SAMPLE;
  /** Those that no seed describes are small, and are given whole. */
  readonly inputs: Record<string, Seeded | (Type & { values: number[] })> = {};
  readonly programs: Recorded[] = [];
  readonly #names = new WeakMap<object, string>();
  readonly #calls: FirstCall[] = [];
  readonly #assign = new Compiler().program(([cell, value]: [Cell, Tensor]) => {
    cell.value = value;
  });

  seeded(name: string, type: Type, low: number, high: number): Tensor {
    const seed = Object.keys(this.inputs).length + 1;
    const spec = { ...type, seed, low, high };
    this.inputs[name] = spec;
    return this.#named(name, seededTensor(spec));
  }

  /** A variable that starts with seeded values. */
  cell(name: string, type: Type, low: number, high: number): Cell {
    const { cell } = this.compiler.cell(type);
    this.#assign([cell, this.seeded(name, type, low, high)]);
    this.#named(name, cell.value);
    return cell;
  }

  literal(name: string, tensor: Tensor): Tensor {
    const values = Array.from(valuesOf(tensor));
    this.inputs[name] = { ...storageOf(tensor), values };
    return this.#named(name, tensor);
  }

  /** `work` calls one program that has not been called before. */
  record<T>(name: string, work: () => T): T {
    const result = work();
    const { module, inputs, results } = at(this.#calls.splice(0), 0);
    const changed = module.variables.map((i) =>
      this.compiler.read({ value: at(inputs, i) }),
    );
    this.programs.push({
      name,
      text: module.text,
      inputs: inputs.map((tensor, i) => {
        const own = `${name}.${i}`;
        if (!this.#names.has(tensor.dataId)) this.literal(own, tensor);
        return this.#names.get(tensor.dataId) ?? own;
      }),
      variables: module.variables,
      outputs: [...results, ...changed].map(sampleOf),
    });
    for (const [i, tensor] of results.entries())
      this.#named(`${name}/${i}`, tensor);
    tf.dispose(changed);
    return result;
  }

  #named(name: string, tensor: Tensor): Tensor {
    this.#names.set(tensor.dataId, name);
    return tensor;
  }
}

function valuesOf(tensor: Tensor): ArrayLike<number> {
  const element = tensor.dtype === "int32" ? "i32" : "f32";
  return tidy(() => castTo(tensor, element).dataSync());
}

function sampleOf(tensor: Tensor): number[] {
  const values = valuesOf(tensor);
  const stride = values.length > SAMPLE.values ? SAMPLE.stride : 1;
  return range(Math.min(values.length, SAMPLE.values)).map((i) =>
    Number(at(values, (i * stride) % values.length).toPrecision(9)),
  );
}
