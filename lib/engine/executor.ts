/**
 * How functions of tensors are run. Op by op (`eager`), they are the slow
 * reference; `xla/compiler.ts` runs the same functions as compiled programs.
 *
 * A function takes and returns nested objects and arrays of tensors. Anything
 * else among its inputs is a constant of the program. It must be pure.
 */

import { at } from "../arrays.ts";
import type { Type } from "./xla/storage.ts";
import { type Tensor, tf } from "./xla/tensorflow.ts";

/** A tensor that a program replaces, by setting `value`, without a copy. */
export class Cell {
  value: Tensor;

  constructor(value: Tensor) {
    this.value = value;
  }
}

/** A forward pass that can be run backward. */
export interface Pass<Primals> {
  output: Tensor;
  /** What the pass keeps for `backward`. The caller disposes of it. */
  saved: Tensor[];
  /** The primals' gradients, given the output's. The inputs must be alive. */
  backward(gradient: Tensor): Primals;
  /** Gives only the first primal's, and adds each of the others' to its total. */
  accumulate(gradient: Tensor, totals: Cell[]): Tensor;
}

export interface Executor {
  program<In, Out>(body: (inputs: In) => Out): (inputs: In) => Out;
  /** For a residual block: its output has the shape of its first primal. */
  differentiable<Primals, Constants>(
    body: (primals: Primals, constants: Constants) => Tensor,
    options: { recompute: boolean },
  ): (primals: Primals, constants: Constants) => Pass<Primals>;
  /** A cell of zeros, and the way to free it. */
  cell(type: Type): { cell: Cell; dispose(): void };
  /** A cell's value. Dispose of it before the cell next changes, or that is a copy. */
  read(cell: Cell): Tensor;
}

/** A copy of a tree with each tensor and cell replaced, in a fixed order. */
export function mapLeaves<T>(
  tree: T,
  replace: (leaf: Tensor | Cell) => unknown,
): T {
  if (typeof tree !== "object" || tree === null) return tree;
  if (tree instanceof Cell || "dataId" in tree) {
    return replace(tree as Tensor | Cell) as T;
  }
  if (ArrayBuffer.isView(tree)) return tree;
  if (Array.isArray(tree)) {
    return tree.map((item) => mapLeaves(item, replace)) as T;
  }
  const copy = {} as T;
  for (const key in tree) copy[key] = mapLeaves(tree[key], replace);
  return copy;
}

export function cellsOf(tree: unknown): Cell[] {
  const cells: Cell[] = [];
  mapLeaves(tree, (leaf) => leaf instanceof Cell && cells.push(leaf));
  return cells;
}

/** The tree's tensors, with each cell's value in its place. */
export function tensorsOf(tree: unknown): Tensor[] {
  const tensors: Tensor[] = [];
  mapLeaves(tree, (leaf) =>
    tensors.push(leaf instanceof Cell ? leaf.value : leaf),
  );
  return tensors;
}

export function withTensors<T>(tree: T, tensors: Tensor[]): T {
  let next = 0;
  return mapLeaves(tree, () => at(tensors, next++));
}

/** Within a program: adds each term to its total. */
export function addTo(totals: Cell[], terms: Tensor[]): void {
  totals.forEach((total, i) => {
    total.value = tf.add(total.value, at(terms, i));
  });
}

export function dispose(tree: unknown): void {
  for (const tensor of tensorsOf(tree)) tensor.dispose();
}

/** Frees every tensor that `body` makes and does not return. */
export function tidy<T>(body: () => T): T {
  let result: T | undefined;
  tf.tidy(() => {
    result = body();
    return tensorsOf(result);
  });
  return result as T;
}

export const eager: Executor = {
  program: (body) => (inputs) =>
    tidy(() => {
      const replaced = new Map<Cell, Tensor>();
      mapLeaves(
        inputs,
        (leaf) => leaf instanceof Cell && replaced.set(leaf, leaf.value),
      );
      // Like a compiled program's, a result is never one of the inputs.
      const outputs = mapLeaves(body(inputs), (leaf) =>
        tf.clone(leaf as Tensor),
      );
      for (const [cell, before] of replaced) {
        tf.keep(cell.value);
        if (cell.value !== before) before.dispose();
      }
      return outputs;
    }),

  differentiable: (body) => (primals, constants) => {
    const gradients = (upstream: Tensor): Tensor[] =>
      tf.grads((...tensors) => body(withTensors(primals, tensors), constants))(
        tensorsOf(primals),
        upstream,
      );
    return {
      output: tidy(() => body(primals, constants)),
      saved: [],
      backward: (upstream) => withTensors(primals, gradients(upstream)),
      accumulate: (upstream, totals) =>
        eager.program((cells: Cell[]) => {
          const [first, ...rest] = gradients(upstream);
          addTo(cells, rest);
          return first as Tensor;
        })(totals),
    };
  },

  read: (cell) => tf.clone(cell.value),

  cell({ shape }) {
    const cell = new Cell(tf.keep(tf.zeros(shape)));
    return { cell, dispose: () => cell.value.dispose() };
  },
};
