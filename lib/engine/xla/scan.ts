/** A loop in a compiled program. It exists only inside a trace, and has no gradient. */

import { at } from "../../arrays.ts";
import { tensorsOf, withTensors } from "../executor.ts";
import { blockText, emitAll, input, type Value } from "./graph.ts";
import * as hlo from "./stablehlo.ts";
import { tracedTensor, tracedValue } from "./tracer.ts";

interface Scan<Slices, Fixed, Carried> {
  /** Each step gets one slice of each, along the first axis. */
  over: Slices;
  /** Every other tensor that a step reads. */
  fixed: Fixed;
  /** What the first step is handed. Each hands on the same types. */
  carried: Carried;
}

interface Scanned<Carried, Stacked> {
  carried: Carried;
  /** A step gives slices, and the loop gives them stacked. */
  stacked: Stacked;
}

const valuesOf = (tree: unknown): Value[] => tensorsOf(tree).map(tracedValue);

function withValues<T>(tree: T, values: Value[]): T {
  return withTensors(
    tree,
    values.map((value) => tracedTensor(value)),
  );
}

const integer = (value: number): Value =>
  hlo.constant([value], { element: "i32", shape: [] });

/**
 * Only one step's values are alive at a time. The count of steps is a constant,
 * so a GPU runs them without asking the host whether to go on. Loops do not nest.
 */
export function scan<Slices, Fixed, Carried, Stacked>(
  { over, fixed, carried }: Scan<Slices, Fixed, Carried>,
  step: (
    slices: Slices,
    fixed: Fixed,
    carried: Carried,
  ) => Scanned<Carried, Stacked>,
): Scanned<Carried, Stacked> {
  const steps = at(at(valuesOf(over), 0).shape, 0);
  const index = input(integer(0));
  const wholes = valuesOf(over).map(input);
  const constants = valuesOf(fixed).map(input);
  const before = valuesOf(carried).map(input);
  const slices = wholes.map((whole) => hlo.dynamicRow(whole, index));
  const result = step(
    withValues(over, slices),
    withValues(fixed, constants),
    withValues(carried, before),
  );
  const rows = valuesOf(result.stacked);
  const stacks = rows.map(({ element, shape }) =>
    input({ element, shape: [steps, ...shape] }),
  );

  const state = [...before, ...stacks, index, ...wholes, ...constants];
  const next = [
    ...valuesOf(result.carried),
    ...rows.map((row, i) => hlo.withDynamicRow(at(stacks, i), index, row)),
    hlo.add(index, integer(1)),
    ...wholes,
    ...constants,
  ];
  const goesOn = hlo.compare("LT", index, integer(steps));
  const final = emitAll(
    {
      name: "stablehlo.while",
      inputs: [
        ...valuesOf(carried),
        ...stacks.map((stack) => hlo.constant([0], stack)),
        integer(0),
        ...valuesOf([over, fixed]),
      ],
      details: `(${region(state, [goesOn])}, ${region(state, next)})`,
    },
    state,
  );
  return {
    carried: withValues(carried, final),
    stacked: withValues(result.stacked, final.slice(before.length)),
  };
}

function region(inputs: Value[], outputs: Value[]): string {
  const { parameters, lines, results } = blockText(inputs, outputs, "loop_");
  const body = [...lines, `  stablehlo.return ${results}`].join("\n");
  return `{ ^bb0(${parameters}):\n${body}\n  }`;
}
