/**
 * A traced computation: values that remember the operation that made them. Any
 * set of values can be cut out of it as one StableHLO module, which is how a
 * single trace yields a forward and a backward program.
 */

import { at } from "../../arrays.ts";
import type { Type } from "./storage.ts";

export interface Value extends Type {
  /** Rises in the order of tracing. */
  id: number;
  /** Null for a program's input. */
  source: Operation | null;
}

export interface Operation {
  /** The generic form, such as `stablehlo.add`. */
  name: string;
  inputs: Value[];
  /** The text between the operands and the signature: regions, attributes. */
  details?: string;
  /** Too costly to do again: a backward pass keeps its results instead. */
  costly?: boolean;
  /** Does the same, but adds its result to `total` in place. */
  onto?: (total: Value) => Value;
}

let nextId = 0;
const resultsOf = new WeakMap<Operation, Value[]>();

export function input({ element, shape }: Type): Value {
  return { element, shape, id: nextId++, source: null };
}

export function emitAll(source: Operation, types: Type[]): Value[] {
  const results = types.map((type) => ({ ...input(type), source }));
  resultsOf.set(source, results);
  return results;
}

export function emit(source: Operation, type: Type): Value {
  return at(emitAll(source, [type]), 0);
}

/** The values that `outputs` depend on, oldest first, looking no further back than `stop`. */
export function ancestors(
  outputs: Value[],
  stop: (value: Value) => boolean,
): Value[] {
  const seen = new Set(outputs);
  for (const value of seen) {
    if (stop(value)) continue;
    for (const operand of value.source?.inputs ?? []) seen.add(operand);
  }
  return [...seen].sort((a, b) => a.id - b.id);
}

export function typeText({ element, shape }: Type): string {
  return `tensor<${[...shape, element === "u8" ? "ui8" : element].join("x")}>`;
}

/**
 * The operations that lead from `inputs` to `outputs`. Names start with `prefix`,
 * since a region may not repeat one from around it.
 */
export function blockText(
  inputs: Value[],
  outputs: Value[],
  prefix = "",
): { parameters: string; lines: string[]; results: string } {
  const names = new Map(inputs.map((value, i) => [value, `%${prefix}arg${i}`]));
  const given = new Set(inputs);
  const list = (values: Value[]): string =>
    values.map((value) => names.get(value)).join(", ");

  const lines: string[] = [];
  for (const value of ancestors(outputs, (value) => given.has(value))) {
    if (names.has(value)) continue;
    const { source } = value;
    if (!source)
      throw new Error("A program uses a value that it is not given.");
    const results = resultsOf.get(source) ?? [];
    for (const result of results) names.set(result, `%${prefix}v${names.size}`);
    lines.push(
      `  ${list(results)} = "${source.name}"(${list(source.inputs)}) ${source.details ?? ""} : (${types(source.inputs)}) -> (${types(results)})`,
    );
  }
  return {
    parameters: inputs
      .map((value, i) => `%${prefix}arg${i}: ${typeText(value)}`)
      .join(", "),
    lines,
    results: `${list(outputs)} : ${types(outputs)}`,
  };
}

export function moduleText(inputs: Value[], outputs: Value[]): string {
  const { parameters, lines, results } = blockText(inputs, outputs);
  return [
    "module {",
    `func.func public @main(${parameters}) -> (${types(outputs)}) {`,
    ...lines,
    `  return ${results}`,
    "}}",
  ].join("\n");
}

function types(values: Value[]): string {
  return values.map(typeText).join(", ");
}
