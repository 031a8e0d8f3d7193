/**
 * The executor that compiles. A function is traced and compiled once for each
 * set of input shapes and constants, so callers round their sizes to buckets.
 */

import { at } from "../../arrays.ts";
import {
  Cell,
  type Executor,
  mapLeaves,
  type Pass,
  tensorsOf,
  withTensors,
} from "../executor.ts";
import { type Module, registerModule } from "./function.ts";
import { ancestors, input, moduleText, type Value } from "./graph.ts";
import { bySignature } from "./signature.ts";
import { add } from "./stablehlo.ts";
import { present, storageOf, type Type } from "./storage.ts";
import { type Tensor, tf } from "./tensorflow.ts";
import { trace, tracedTensor, tracedValue } from "./tracer.ts";
import { newVariable, readVariable } from "./variable.ts";

/** A traced result, with the shape that it presents. */
interface Result {
  value: Value;
  shape: number[];
}

type Program = (inputs: Tensor[]) => Tensor[];

/** A program's first call. `results` leaves out the variables' new values. */
export interface FirstCall {
  module: Module;
  inputs: Tensor[];
  results: Tensor[];
}

export class Compiler implements Executor {
  programs = 0;
  /** Time in first calls, which run the program as well as compile it. */
  compileSeconds = 0;
  readonly #onCompile: (call: FirstCall) => void;

  constructor(onCompile: (call: FirstCall) => void = () => {}) {
    this.#onCompile = onCompile;
  }

  program<In, Out>(body: (inputs: In) => Out): (inputs: In) => Out {
    const compiled = bySignature((inputs: In) =>
      trace(() => {
        const { traced, values, cells } = symbolic(inputs);
        const outputs = body(traced);
        const results = [
          ...tensorsOf(outputs),
          ...tensorsOf([...cells.values()]),
        ];
        const run = this.#compile(values, results.map(resultOf), [
          ...cells.keys(),
        ]);
        return (tensors: Tensor[]): Out => withTensors(outputs, run(tensors));
      }),
    );
    return (inputs) => {
      const [run, tensors] = compiled(inputs);
      return run(tensors);
    };
  }

  /**
   * Traces the function and its gradient together, then cuts the graph in two.
   * The backward program takes the costly forward values that it needs as inputs,
   * and computes the rest again.
   */
  differentiable<Primals, Constants>(
    body: (primals: Primals, constants: Constants) => Tensor,
    { recompute }: { recompute: boolean },
  ): (primals: Primals, constants: Constants) => Pass<Primals> {
    const compiled = bySignature((inputs: [Primals, Constants]) => {
      const { values, output, upstream, gradients } = traceGradients(
        body,
        inputs,
      );
      const forward = ancestors([output.value], () => false);
      const done = new Set(forward.map((value) => value.source));
      const isSaved = ({ source }: Value): boolean =>
        !recompute && source?.costly === true && done.has(source);
      const saved = ancestors(
        gradients.map(({ value }) => value),
        isSaved,
      ).filter(isSaved);
      const given = [...values, ...saved, upstream];
      return {
        forward: this.#compile(values, [output, ...saved.map(plain)]),
        backward: once(() => this.#compile(given, gradients)),
        accumulate: once(() => {
          const terms = gradients.slice(1);
          const totals = terms.map(({ value }) => input(value));
          const sums = terms.map(({ value }, i) => add(at(totals, i), value));
          return this.#compile(
            [...given, ...totals],
            [at(gradients, 0), ...sums.map(plain)],
            totals.map((_, i) => given.length + i),
          );
        }),
      };
    });
    return (primals, constants) => {
      const [{ forward, backward, accumulate }, inputs] = compiled([
        primals,
        constants,
      ]);
      const results = forward(inputs);
      const saved = results.slice(1);
      return {
        output: at(results, 0),
        saved,
        backward: (gradient) =>
          withTensors(primals, backward()([...inputs, ...saved, gradient])),
        accumulate: (gradient, totals) =>
          at(
            accumulate()([...inputs, ...saved, gradient, ...tensorsOf(totals)]),
            0,
          ),
      };
    };
  }

  read(cell: Cell): Tensor {
    return readVariable(cell.value);
  }

  cell(type: Type): { cell: Cell; dispose(): void } {
    const { handle, dispose } = newVariable(type);
    return { cell: new Cell(handle), dispose };
  }

  #compile(
    inputs: Value[],
    results: Result[],
    variables: number[] = [],
  ): Program {
    const outputs = results.map(({ value }) => value);
    const text = moduleText(inputs, outputs);
    const module = { text, inputs, outputs, variables };
    const call = registerModule(module);
    const types = results.map(({ value: { element, shape } }) => ({
      element,
      shape,
    }));
    let compiled = false;
    return (tensors) => {
      const start = performance.now();
      const given = call(tensors).map((handle, i) =>
        present(handle, at(types, i), at(results, i).shape),
      );
      if (!compiled) {
        compiled = true;
        this.programs++;
        this.compileSeconds += (performance.now() - start) / 1000;
        this.#onCompile({ module, inputs: tensors, results: given });
      }
      return given;
    };
  }
}

function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}

/** The tree with graph inputs for leaves, and its cells by input number. */
function symbolic<T>(tree: T): {
  traced: T;
  values: Value[];
  cells: Map<number, Cell>;
} {
  const values: Value[] = [];
  const cells = new Map<number, Cell>();
  const traced = mapLeaves(tree, (leaf) => {
    const real = leaf instanceof Cell ? leaf.value : leaf;
    const value = input(storageOf(real));
    const tensor = tracedTensor(value, real.shape);
    values.push(value);
    if (!(leaf instanceof Cell)) return tensor;
    const cell = new Cell(tensor);
    cells.set(values.length - 1, cell);
    return cell;
  });
  return { traced, values, cells };
}

function plain(value: Value): Result {
  return { value, shape: value.shape };
}

function resultOf(tensor: Tensor): Result {
  return { value: tracedValue(tensor), shape: tensor.shape };
}

function traceGradients<Primals, Constants>(
  body: (primals: Primals, constants: Constants) => Tensor,
  inputs: [Primals, Constants],
): { values: Value[]; output: Result; upstream: Value; gradients: Result[] } {
  return trace(() => {
    const { traced, values } = symbolic(inputs);
    const [primals, constants] = traced;
    const tensors = tensorsOf(primals);
    const upstream = input({ element: "f32", shape: at(tensors, 0).shape });
    const { value, grads } = tf.valueAndGrads(() => body(primals, constants))(
      tensors,
      tracedTensor(upstream),
    );
    return {
      values,
      output: resultOf(value),
      upstream,
      gradients: grads.map(resultOf),
    };
  });
}
