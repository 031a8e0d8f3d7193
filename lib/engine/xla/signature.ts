/**
 * Tells calls apart by what their programs depend on: the inputs' arrangement,
 * types and constants. It runs for each of a decoding step's thousand tensors.
 */

import { Cell } from "../executor.ts";
import { storageOf } from "./storage.ts";
import type { Tensor } from "./tensorflow.ts";

const typeNumbers = new Map<string, number>();
const known = new WeakMap<Tensor, number>();

function typeNumber(tensor: Tensor): number {
  let number = known.get(tensor);
  if (number === undefined) {
    const { element, shape } = storageOf(tensor);
    const type = `${element} ${shape} as ${tensor.shape}`;
    number = typeNumbers.get(type) ?? typeNumbers.size;
    typeNumbers.set(type, number);
    known.set(tensor, number);
  }
  return number;
}

/** Visits the tensors in the order of `mapLeaves`. */
function describe(tree: unknown, words: unknown[], tensors: Tensor[]): void {
  if (typeof tree !== "object" || tree === null || ArrayBuffer.isView(tree)) {
    words.push(`=${JSON.stringify(tree)}`);
  } else if (tree instanceof Cell || "dataId" in tree) {
    const tensor = tree instanceof Cell ? tree.value : (tree as Tensor);
    tensors.push(tensor);
    words.push(typeNumber(tensor));
  } else {
    for (const key in tree) {
      const item = (tree as Record<string, unknown>)[key];
      if (item === undefined) continue;
      words.push(key);
      describe(item, words, tensors);
    }
    words.push(";");
  }
}

/** Calls `make` once for each signature. Gives its result, and the inputs' tensors. */
export function bySignature<In, Out>(
  make: (inputs: In) => Out,
): (inputs: In) => [Out, Tensor[]] {
  const made = new Map<string, Out>();
  return (inputs) => {
    const [words, tensors]: [unknown[], Tensor[]] = [[], []];
    describe(inputs, words, tensors);
    const signature = words.join(" ");
    const result = made.get(signature) ?? make(inputs);
    made.set(signature, result);
    return [result, tensors];
  };
}
