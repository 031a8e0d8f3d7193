/**
 * Packs sequences into micro-batches, each a prefix tree: tokens that sequences
 * share from their start (a system message, a prompt, replies that begin alike)
 * become one row, computed once.
 */

import { at, range, sharedLength } from "../arrays.ts";
import { AMPLE_ROWS } from "./buckets.ts";
import type { Sequence } from "./engine.ts";

export interface PrefixTree {
  /** One for each row, in depth-first order. */
  ids: number[];
  positions: number[];
  /** A row's descendants are the rows after it, up to its end. */
  ends: number[];
  /** How many of the first rows the tree before it has too. */
  repeated: number;
  /** Each distinct wanted log-prob: the row that predicts it, and the token. */
  edges: { rows: number[]; targets: number[] };
  /** The sequences in this tree, each with the edges of its masked tokens. */
  members: { index: number; edges: number[] }[];
}

interface Entry {
  index: number;
  sequence: Sequence;
  /** The ids that go through the model: those before the last masked one. */
  inputs: number[];
}

/** The sequences from `start` up to `end`. */
interface Batch {
  start: number;
  end: number;
  rows: number;
}

/**
 * What a split is judged by, in rows. A micro-batch has a fixed cost, and the
 * square stands for its memory: it passes the ample size only where that saves
 * repeating a long prefix.
 */
function batchCost(rows: number, ampleRows: number): number {
  return rows + ampleRows / 16 + rows ** 2 / (6 * ampleRows);
}

/**
 * Trees of at most `maxRows` rows, but for a sequence that is longer on its own.
 * Sequences with no masked token are left out.
 */
export function packSequences(
  sequences: Sequence[],
  maxRows: number,
  ampleRows: number = AMPLE_ROWS.cpu,
): PrefixTree[] {
  const entries = sequences
    .map((sequence, index) => {
      const { ids, mask } = sequence;
      if (ids.length !== mask.length || mask[0] === 1) {
        throw new Error(
          `Sequence ${index} needs a mask as long as its ids that starts with 0.`,
        );
      }
      return {
        index,
        sequence,
        inputs: ids.slice(0, Math.max(0, mask.lastIndexOf(1))),
      };
    })
    .filter(({ inputs }) => inputs.length > 0)
    .sort((a, b) => {
      const shared = sharedLength(a.inputs, b.inputs);
      return (a.inputs[shared] ?? -1) - (b.inputs[shared] ?? -1);
    });
  const sizes = entries.map(({ inputs }, i) => ({
    length: inputs.length,
    shared: sharedLength(inputs, entries[i - 1]?.inputs ?? []),
  }));
  return cheapestSplit(sizes, maxRows, ampleRows).map(({ start, end }) =>
    buildTree(entries.slice(start, end), at(sizes, start).shared),
  );
}

/**
 * Cuts sorted sequences, each of which has `shared` tokens of the one before it. A
 * cut repeats the prefix shared across it, so cuts fall between groups if they can.
 */
export function cheapestSplit(
  sizes: { length: number; shared: number }[],
  maxRows: number,
  ampleRows: number,
): Batch[] {
  // For the first n sequences: the least cost, and their last batch.
  const best = [{ cost: 0, start: 0, end: 0, rows: 0 }];
  for (let end = 1; end <= sizes.length; end++) {
    let choice = { cost: Infinity, start: end - 1, end, rows: 0 };
    let unshared = 0;
    for (let start = end - 1; start >= 0; start--) {
      const { length, shared } = at(sizes, start);
      unshared += length - shared;
      const rows = unshared + shared;
      if (rows > maxRows && start < end - 1) break;
      const cost = at(best, start).cost + batchCost(rows, ampleRows);
      if (cost < choice.cost) choice = { cost, start, end, rows };
    }
    best.push(choice);
  }
  const batches: Batch[] = [];
  for (let end = sizes.length; end > 0; end = at(best, end).start) {
    batches.unshift(at(best, end));
  }
  return batches;
}

/** In sorted order, a sequence shares most with the one before it. */
function buildTree(entries: Entry[], repeated: number): PrefixTree {
  const tree: PrefixTree = {
    ids: [],
    positions: [],
    ends: [],
    repeated,
    edges: { rows: [], targets: [] },
    members: [],
  };
  const edgeNumbers = new Map<string, number>();
  function edge(row: number, target: number): number {
    const key = `${row} ${target}`;
    const known = edgeNumbers.get(key);
    if (known !== undefined) return known;
    edgeNumbers.set(key, tree.edges.rows.length);
    tree.edges.targets.push(target);
    return tree.edges.rows.push(row) - 1;
  }

  const path: number[] = [];
  entries.forEach(({ index, sequence, inputs }, i) => {
    path.length = sharedLength(inputs, entries[i - 1]?.inputs ?? []);
    for (const id of inputs.slice(path.length)) {
      tree.positions.push(path.length);
      path.push(tree.ids.push(id) - 1);
    }
    for (const row of path) tree.ends[row] = tree.ids.length;
    const edges = range(inputs.length)
      .filter((position) => sequence.mask[position + 1] === 1)
      .map((position) =>
        edge(at(path, position), at(sequence.ids, position + 1)),
      );
    tree.members.push({ index, edges });
  });
  return tree;
}
