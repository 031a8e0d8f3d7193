/**
 * The head's part of a micro-batch. Logits are taken only for a tree's edges, a
 * chunk at a time, and none outlive their chunk.
 */

import { at, range } from "../arrays.ts";
import { LOGIT_ROWS } from "./buckets.ts";
import type { HeadWeights, ScoreInputs } from "./decoder.ts";
import type { TokenScores } from "./engine.ts";
import { type Cell, tidy } from "./executor.ts";
import { assertTokens, type Model } from "./model.ts";
import { paddedFloats, paddedIntegers } from "./padding.ts";
import type { PrefixTree } from "./prefix-tree.ts";
import { type Tensor, tf } from "./xla/tensorflow.ts";

export interface HeadPass {
  model: Model;
  head: HeadWeights;
  tree: PrefixTree;
  /** The last layer's output. */
  hidden: Tensor;
  temperature: number;
}

/** For each member, the loss's gradient by one score of each masked token. */
export type MemberGradients = (ArrayLike<number> | undefined)[];

export function scoreEdges(
  pass: HeadPass,
  withSlopes: boolean,
): { scores: TokenScores[]; slopes: Tensor[] } {
  const { model, tree } = pass;
  assertTokens(tree.edges.targets, model.options.architecture.vocab);
  const chunks = eachChunk(pass, (inputs) =>
    model.run.score({ ...inputs, slopes: withSlopes }),
  );
  // One read for the micro-batch: each makes the host wait for the device.
  const values = tidy(() =>
    tf
      .concat([
        ...chunks.map(({ logprobs }) => logprobs),
        ...chunks.map(({ entropies }) => entropies),
      ])
      .dataSync(),
  );
  const entropies = values.subarray(values.length / 2);
  return {
    scores: tree.members.map(({ edges }) => ({
      logprobs: Float32Array.from(edges, (edge) => at(values, edge)),
      entropies: Float32Array.from(edges, (edge) => at(entropies, edge)),
    })),
    slopes: chunks.flatMap(({ slopes }) => slopes ?? []),
  };
}

/** The loss's gradient by `hidden`: each edge's slope, weighted. */
export function gradientFromSlopes(
  pass: HeadPass,
  slopes: Tensor[],
  gradients: MemberGradients,
): Tensor {
  return tidy(() => {
    const all = tf.concat(slopes);
    const weights = paddedFloats(
      byEdge(pass.tree, gradients),
      at(all.shape, 0),
    );
    return byRow(pass, tf.mul(all, tf.reshape(weights, [-1, 1])));
  });
}

/** The same through the logits, which also gives the head's own gradient. */
export function gradientFromLogits(
  pass: HeadPass,
  gradients: Record<keyof TokenScores, MemberGradients>,
  totals: HeadWeights<Cell, Cell> | undefined,
): Tensor {
  const logprobs = byEdge(pass.tree, gradients.logprobs);
  const entropies = byEdge(pass.tree, gradients.entropies);
  return tidy(() => {
    const chunks = eachChunk(pass, (inputs, first) => {
      const part = (values: Float64Array): Tensor =>
        paddedFloats(values.subarray(first, first + LOGIT_ROWS), LOGIT_ROWS);
      const upstream = { logprobs: part(logprobs), entropies: part(entropies) };
      return pass.model.run.headGradient({ ...inputs, upstream, totals });
    });
    return byRow(pass, tf.concat(chunks));
  });
}

function eachChunk<Result>(
  { head, tree: { edges }, hidden, temperature }: HeadPass,
  run: (inputs: ScoreInputs, first: number) => Result,
): Result[] {
  return range(Math.ceil(edges.rows.length / LOGIT_ROWS)).map((chunk) => {
    const first = chunk * LOGIT_ROWS;
    const count = Math.min(LOGIT_ROWS, edges.rows.length - first);
    const part = (values: number[]): Tensor =>
      paddedIntegers(values.slice(first, first + count), LOGIT_ROWS);
    return tidy(() => {
      const inputs = {
        x: tf.gather(hidden, part(edges.rows)),
        head,
        targets: part(edges.targets),
        temperature: tf.scalar(temperature || 1),
        count: tf.scalar(count, "int32"),
      };
      return run(inputs, first);
    });
  });
}

/** Members that share an edge add their gradients. */
function byEdge(
  { edges, members }: PrefixTree,
  gradients: MemberGradients,
): Float64Array {
  const sums = new Float64Array(edges.rows.length);
  members.forEach((member, i) => {
    const gradient = gradients[i];
    if (!gradient) return;
    member.edges.forEach((edge, token) => {
      sums[edge] = at(sums, edge) + at(gradient, token);
    });
  });
  return sums;
}

function byRow({ tree, hidden }: HeadPass, edges: Tensor): Tensor {
  const rows = paddedIntegers(tree.edges.rows, at(edges.shape, 0));
  return tf.unsortedSegmentSum(edges, rows, at(hidden.shape, 0));
}
