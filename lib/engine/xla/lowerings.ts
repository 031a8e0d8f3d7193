/**
 * The StableHLO for each TensorFlow.js op that the engine or its gradients use.
 *
 * A value stored in bf16 stays so through reshapes and into matrix products, and
 * widens to float32 for any other op.
 */

import type * as Core from "@tensorflow/tfjs-core";
import { at, range } from "../../arrays.ts";
import type { Value } from "./graph.ts";
import * as hlo from "./stablehlo.ts";
import { elementOf } from "./storage.ts";
import { tf } from "./tensorflow.ts";

/** The attributes of all the ops below; each has only its own. */
export type Attributes = Core.ReshapeAttrs &
  Core.TransposeAttrs &
  Core.BatchMatMulAttrs &
  Core.CastAttrs &
  Core.SumAttrs & { axis: number } & Core.SplitVAttrs &
  Core.MaxAttrs &
  Core.RangeAttrs &
  Core.UnsortedSegmentSumAttrs & { value: number };

type Lowering = (operands: Value[], attributes: Attributes) => Value | Value[];

function wide(x: Value): Value {
  return x.element === "bf16" ? hlo.convert(x, "f32") : x;
}

function aligned(operands: Value[]): Value[] {
  const shape = operands
    .map((x) => x.shape)
    .reduce(tf.backend_util.assertAndGetBroadcastShape);
  return operands.map((x) => hlo.broadcast(wide(x), shape));
}

const elementwise =
  (name: string): Lowering =>
  (operands) =>
    hlo.elementwise(name, ...aligned(operands));

const comparison =
  (direction: string): Lowering =>
  (operands) => {
    const [a, b] = aligned(operands) as [Value, Value];
    return hlo.compare(direction, a, b);
  };

const reduction =
  (name: "add" | "maximum", over: "axis" | "reductionIndices"): Lowering =>
  (operands, { [over]: axis, keepDims }) => {
    const x = wide(at(operands, 0));
    const axes = tf.util.parseAxisParam(axis, x.shape);
    const result = hlo.reduce(name, x, axes);
    const kept = tf.backend_util.expandShapeToKeepDim(result.shape, axes);
    return keepDims ? hlo.reshape(result, kept) : result;
  };

const filled =
  (value: number): Lowering =>
  (operands) =>
    hlo.constant([value], wide(at(operands, 0)));

const unary =
  (lower: (x: Value, attributes: Attributes) => Value | Value[]): Lowering =>
  (operands, attributes) =>
    lower(at(operands, 0), attributes);

export const LOWERINGS: Record<string, Lowering> = {
  Add: (operands) => hlo.add(...(aligned(operands) as [Value, Value])),
  Sub: elementwise("subtract"),
  Multiply: elementwise("multiply"),
  RealDiv: elementwise("divide"),
  Pow: elementwise("power"),
  Minimum: elementwise("minimum"),
  Maximum: elementwise("maximum"),
  Neg: elementwise("negate"),
  Floor: elementwise("floor"),
  Exp: elementwise("exponential"),
  Log: elementwise("log"),
  Sqrt: elementwise("sqrt"),
  Rsqrt: elementwise("rsqrt"),
  Sigmoid: elementwise("logistic"),
  LogicalAnd: elementwise("and"),
  LogicalNot: elementwise("not"),
  Select: elementwise("select"),
  Equal: comparison("EQ"),
  Less: comparison("LT"),
  LessEqual: comparison("LE"),
  Sum: reduction("add", "axis"),
  Max: reduction("maximum", "reductionIndices"),
  ZerosLike: filled(0),
  OnesLike: filled(1),
  Identity: unary((x) => x),
  Cast: unary((x, { dtype }) => hlo.convert(x, elementOf(dtype))),
  Transpose: unary((x, { perm }) => hlo.transpose(x, perm)),
  Cumsum: unary((x, { axis }) => hlo.cumulativeSum(x, axis)),
  Reshape: unary((x, { shape }) => {
    const size = tf.util.sizeFromShape(x.shape);
    return hlo.reshape(x, tf.util.inferFromImplicitShape(shape, size));
  }),
  SplitV: unary((x, { axis, numOrSizeSplits }) => {
    const sizes =
      typeof numOrSizeSplits === "number"
        ? range(numOrSizeSplits).map(() => at(x.shape, axis) / numOrSizeSplits)
        : numOrSizeSplits;
    const start = x.shape.map(() => 0);
    return sizes.map((size) => {
      const part = hlo.slice(x, [...start], x.shape.with(axis, size));
      start[axis] = at(start, axis) + size;
      return part;
    });
  }),
  Concat: (operands, { axis }) => hlo.concatenate(operands.map(wide), axis),
  Fill: (_, { shape, value, dtype }) =>
    hlo.constant([value], { element: elementOf(dtype), shape }),
  Range: (_, { stop }) => hlo.iota(stop),
  GatherV2: (operands) =>
    wide(hlo.gatherRows(at(operands, 0), at(operands, 1))),
  UnsortedSegmentSum: (operands, { numSegments }) =>
    hlo.sumRows(at(operands, 0), at(operands, 1), numSegments),
  TensorScatterUpdate: (operands) => {
    const [x, indices, rows] = operands as [Value, Value, Value];
    return hlo.scatterRows(x, indices, hlo.convert(rows, x.element));
  },
  BatchMatMul: (operands, { transposeA, transposeB }) => {
    const narrow = operands.some((x) => x.element === "bf16");
    const [a, b] = operands.map((x) =>
      hlo.convert(x, narrow ? "bf16" : "f32"),
    ) as [Value, Value];
    const last = a.shape.length - 1;
    return hlo.dot(a, b, last - Number(transposeA), last - Number(!transposeB));
  },
};

/** The forms of those ops that are not lowered. Emitting them would be wrong. */
export const UNSUPPORTED: Record<
  string,
  (a: Record<string, unknown>) => unknown
> = {
  Range: (a) => a.start !== 0 || a.step !== 1 || a.dtype !== "int32",
  GatherV2: (a) => a.axis !== 0 || a.batchDims !== 0,
  Cumsum: (a) => a.exclusive || a.reverse,
};
