/** The StableHLO operations that the tracer emits, with their result types. */

import { at, range } from "../../arrays.ts";
import { emit, type Operation, typeText, type Value } from "./graph.ts";
import type { ElementType, Type } from "./storage.ts";

function op(name: string, inputs: Value[], type: Type, details = ""): Value {
  return emit({ name: `stablehlo.${name}`, inputs, details }, type);
}

function list(values: number[]): string {
  return values.length > 0 ? `array<i64: ${values.join(", ")}>` : "array<i64>";
}

function sameShape(a: number[], b: number[]): boolean {
  return a.join() === b.join();
}

/** One value fills the shape. Floats go by their bits, so none is rounded. */
export function constant(values: ArrayLike<number>, type: Type): Value {
  const { element, shape } = type;
  if (element === "i1") {
    return convert(constant(values, { element: "i32", shape }), element);
  }
  const array = (element === "i32" ? Int32Array : Float32Array).from(values);
  const bytes = Buffer.from(array.buffer).toString("hex");
  const dense = array.length > 0 ? `"0x${bytes}"` : "";
  return op(
    "constant",
    [],
    type,
    `{value = dense<${dense}> : ${typeText(type)}}`,
  );
}

export function iota(length: number): Value {
  const type: Type = { element: "i32", shape: [length] };
  return op("iota", [], type, "{iota_dimension = 0 : i64}");
}

export function convert(x: Value, element: ElementType): Value {
  if (x.element === element) return x;
  return op("convert", [x], { element, shape: x.shape });
}

export function reshape(x: Value, shape: number[]): Value {
  if (sameShape(x.shape, shape)) return x;
  return op("reshape", [x], { element: x.element, shape });
}

/** Broadcasts as NumPy does, aligning the last dimensions. */
export function broadcast(x: Value, shape: number[]): Value {
  if (sameShape(x.shape, shape)) return x;
  const added = shape.length - x.shape.length;
  const dimensions = x.shape.map((_, axis) => axis + added);
  const details = `{broadcast_dimensions = ${list(dimensions)}}`;
  return op("broadcast_in_dim", [x], { element: x.element, shape }, details);
}

export function transpose(x: Value, order: number[]): Value {
  const shape = order.map((axis) => at(x.shape, axis));
  const details = `{permutation = ${list(order)}}`;
  return op("transpose", [x], { element: x.element, shape }, details);
}

export function slice(x: Value, start: number[], shape: number[]): Value {
  const limit = start.map((first, axis) => first + at(shape, axis));
  const details = `{start_indices = ${list(start)}, limit_indices = ${list(limit)}, strides = ${list(start.map(() => 1))}}`;
  return op("slice", [x], { element: x.element, shape }, details);
}

/** The corner of x[index], for an `index` that is known only at run time. */
function cornerAt(x: Value, index: Value): Value[] {
  const zero = constant([0], index);
  return x.shape.map((_, axis) => (axis === 0 ? index : zero));
}

/** x[index] */
export function dynamicRow(x: Value, index: Value): Value {
  const type = { element: x.element, shape: x.shape.with(0, 1) };
  const details = `{slice_sizes = ${list(type.shape)}}`;
  const row = op("dynamic_slice", [x, ...cornerAt(x, index)], type, details);
  return reshape(row, x.shape.slice(1));
}

/** x with x[index] replaced by `row`. */
export function withDynamicRow(x: Value, index: Value, row: Value): Value {
  const update = reshape(row, x.shape.with(0, 1));
  return op("dynamic_update_slice", [x, update, ...cornerAt(x, index)], x);
}

export function concatenate(parts: Value[], axis: number): Value {
  const { element, shape } = at(parts, 0);
  const length = parts.reduce((n, part) => n + at(part.shape, axis), 0);
  const type = { element, shape: shape.with(axis, length) };
  return op("concatenate", parts, type, `{dimension = ${axis} : i64}`);
}

/** An operation whose result has the type of its last operand. */
export function elementwise(name: string, ...operands: Value[]): Value {
  return op(name, operands, at(operands, operands.length - 1));
}

/** A gradient as large as its matrix is added to a total without being stored. */
export function add(a: Value, b: Value): Value {
  return b.source?.onto?.(a) ?? elementwise("add", a, b);
}

export function compare(direction: string, a: Value, b: Value): Value {
  const details = `{comparison_direction = #stablehlo<comparison_direction ${direction}>}`;
  return op("compare", [a, b], { element: "i1", shape: a.shape }, details);
}

/** A region that combines two scalars by `name`, or (null) takes the second. */
function combiner(name: string | null, element: ElementType): string {
  const scalar = `tensor<${element}>`;
  const body = name
    ? `%c = stablehlo.${name} %a, %b : ${scalar} stablehlo.return %c`
    : "stablehlo.return %b";
  return `({ ^bb0(%a: ${scalar}, %b: ${scalar}): ${body} : ${scalar} })`;
}

export function reduce(
  name: "add" | "maximum",
  x: Value,
  axes: number[],
): Value {
  const { element } = x;
  const start = constant([name === "add" ? 0 : -Infinity], {
    element,
    shape: [],
  });
  const shape = x.shape.filter((_, axis) => !axes.includes(axis));
  const details = `${combiner(name, element)} {dimensions = ${list(axes)}}`;
  return op("reduce", [x, start], { element, shape }, details);
}

export function cumulativeSum(x: Value, axis: number): Value {
  const window = x.shape.map((length, i) => (i === axis ? length : 1));
  const padding = window.map((length) => `[${length - 1}, 0]`).join(", ");
  const zero = constant([0], { element: x.element, shape: [] });
  const details = `${combiner("add", x.element)} {window_dimensions = ${list(window)}, padding = dense<[${padding}]> : tensor<${window.length}x2xi64>}`;
  return op("reduce_window", [x, zero], x, details);
}

/** Of float32 operands, a GPU takes this to mean TF32. A CPU rounds nothing. */
const TF32 =
  "precision_config = [#stablehlo<precision HIGH>, #stablehlo<precision HIGH>], ";

/** A matrix product over the last two axes, summed in float32. */
export function dot(a: Value, b: Value, axisA: number, axisB: number): Value {
  const batch = range(a.shape.length - 2);
  const shape = [
    ...a.shape.toSpliced(axisA, 1),
    ...b.shape.toSpliced(axisB, 1).slice(-1),
  ];
  const details = `{${a.element === "f32" ? TF32 : ""}dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = [${batch}], rhs_batching_dimensions = [${batch}], lhs_contracting_dimensions = [${axisA}], rhs_contracting_dimensions = [${axisB}]>}`;
  // Batched products are attention's, and their results grow with length squared.
  const costly = batch.length === 0;
  return emit(
    { name: "stablehlo.dot_general", inputs: [a, b], details, costly },
    { element: "f32", shape },
  );
}

/** x[indices], along the first axis. */
export function gatherRows(x: Value, indices: Value): Value {
  const rank = indices.shape.length;
  const rest = x.shape.slice(1);
  const offsets = rest.map((_, axis) => rank + axis);
  const details = `{dimension_numbers = #stablehlo.gather<offset_dims = [${offsets}], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = ${rank}>, slice_sizes = ${list([1, ...rest])}}`;
  const type = { element: x.element, shape: [...indices.shape, ...rest] };
  return op("gather", [x, indices], type, details);
}

function scatter(
  name: string | null,
  inputs: [Value, Value, Value],
): Operation {
  const [x] = inputs;
  const window = range(x.shape.length).slice(1);
  const details = `${combiner(name, x.element)} {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [${window}], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}`;
  return { name: "stablehlo.scatter", inputs, details };
}

/** x with x[indices[i, 0]] replaced by rows[i]. */
export function scatterRows(x: Value, indices: Value, rows: Value): Value {
  return emit(scatter(null, [x, indices, rows]), x);
}

/** A result of `type` that `addTo` adds to zeros, or by way of `add` to a total. */
export function term(type: Type, addTo: (total: Value) => Operation): Value {
  const onto = (total: Value): Value => emit(addTo(total), type);
  return emit({ ...addTo(constant([0], type)), onto }, type);
}

/** Row i of the result is the sum of the rows whose index is i. */
export function sumRows(rows: Value, indices: Value, count: number): Value {
  return term(
    { element: rows.element, shape: rows.shape.with(0, count) },
    (total) => scatter("add", [total, indices, rows]),
  );
}

export interface CallOptions {
  costly?: boolean;
  /** The last result is the last operand, changed in place. */
  inPlace?: boolean;
}

export function customCall(
  target: string,
  inputs: Value[],
  results: number,
  { costly, inPlace }: CallOptions,
): Operation {
  const aliases = inPlace
    ? `, output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [${results > 1 ? results - 1 : ""}], operand_index = ${inputs.length - 1}, operand_tuple_indices = []>]`
    : "";
  const details = `{call_target_name = "${target}", api_version = 4 : i32${aliases}}`;
  return { name: "stablehlo.custom_call", inputs, details, costly };
}
