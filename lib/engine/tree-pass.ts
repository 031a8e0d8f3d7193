/** One micro-batch through the model: its tokens' log-probs, and their gradient. */

import { at, range } from "../arrays.ts";
import { fineBucket, paddedIntegers } from "./buckets.ts";
import type { LayerContext, LayerLora } from "./decoder.ts";
import type { TokenScores } from "./engine.ts";
import { dispose, tidy } from "./executor.ts";
import { assertTokens, type Model, type Policy } from "./model.ts";
import type { PrefixTree } from "./prefix-tree.ts";
import { type Tensor, tf } from "./xla/tensorflow.ts";

/** The most rows of logits alive at once: 25 MB for 49,152 tokens. */
const CHUNK_ROWS = 128;

export interface TreePass {
  /** One for each member of the tree. */
  scores: TokenScores[];
  /** Takes each member's d loss / d log-probs, and gives each layer's gradient. */
  backward(
    gradients: ArrayLike<number>[],
    onGradient: (layer: number, gradient: LayerLora) => void,
  ): void;
  dispose(): void;
}

export function scoreTree(
  model: Model,
  policy: Policy,
  tree: PrefixTree,
  temperature: number,
): TokenScores[] {
  record(model, policy, tree, false);
  return tidy(() => {
    const { x, context } = begin(model, tree);
    const hidden = model.forward(x, policy, () => context);
    return scoreEdges(model, tree, hidden, temperature, false).scores;
  });
}

export function forwardTree(
  model: Model,
  policy: Policy,
  tree: PrefixTree,
  temperature: number,
): TreePass {
  const kept = tidy(() => {
    const { x, context } = begin(model, tree);
    let hidden = x;
    const layers = model.weights.layers.map((weights, layer) => {
      const inputs = { x: hidden, lora: at(policy.layers, layer) };
      const pass = model.run.layerPass(inputs, { ...context, weights });
      hidden = pass.output;
      return pass;
    });
    return {
      x,
      context,
      layers,
      ...scoreEdges(model, tree, hidden, temperature, true),
    };
  });
  const { x, layers, scores, slopes } = kept;
  const backward: TreePass["backward"] = (gradients, onGradient) =>
    tidy(() => {
      let dx = hiddenGradient(tree, slopes, gradients, at(x.shape, 0));
      for (const layer of range(layers.length).reverse()) {
        const pass = at(layers, layer);
        const primals = pass.backward(dx);
        onGradient(layer, primals.lora);
        dispose([dx, primals.lora, pass]);
        dx = primals.x;
      }
      record(model, policy, tree, true);
    });
  return { scores, backward, dispose: () => dispose(kept) };
}

function begin(
  model: Model,
  { ids, positions, ends }: PrefixTree,
): { x: Tensor; context: Omit<LayerContext, "weights"> } {
  const rows = fineBucket(ids.length, 256);
  const { x, count, angles } = model.embed(ids, positions, rows);
  const tree = {
    positions: paddedIntegers(positions, rows),
    // A padding row is a tree of its own.
    ends: paddedIntegers(
      range(rows).map((row) => ends[row] ?? row + 1),
      rows,
    ),
  };
  return { x, context: { count, angles, keys: { tree } } };
}

/** Logits are taken only for edges, a chunk at a time. */
function scoreEdges(
  model: Model,
  { edges, members }: PrefixTree,
  hidden: Tensor,
  temperature: number,
  withSlopes: boolean,
): { scores: TokenScores[]; slopes: Tensor[] } {
  assertTokens(edges.targets, model.options.architecture.vocab);
  const total = edges.rows.length;

  const logprobs = new Float32Array(total);
  const entropies = new Float32Array(total);
  const slopes: Tensor[] = [];
  for (let first = 0; first < total; first += CHUNK_ROWS) {
    const count = Math.min(CHUNK_ROWS, total - first);
    const chunk = (values: number[]): Tensor =>
      paddedIntegers(values.slice(first, first + count), CHUNK_ROWS);
    const result = tidy(() =>
      model.run.score({
        x: tf.gather(hidden, chunk(edges.rows)),
        head: model.weights.head,
        targets: chunk(edges.targets),
        temperature: tf.scalar(temperature || 1),
        count: tf.scalar(count, "int32"),
        slopes: withSlopes,
      }),
    );
    logprobs.set(result.logprobs.dataSync().subarray(0, count), first);
    entropies.set(result.entropies.dataSync().subarray(0, count), first);
    if (result.slopes) slopes.push(result.slopes);
  }
  const scores = members.map((member) => ({
    logprobs: Float32Array.from(member.edges, (edge) => at(logprobs, edge)),
    entropies: Float32Array.from(member.edges, (edge) => at(entropies, edge)),
  }));
  return { scores, slopes };
}

/** The loss's gradient by the last layer's output: each edge's slope, weighted. */
function hiddenGradient(
  { edges, members }: PrefixTree,
  slopes: Tensor[],
  gradients: ArrayLike<number>[],
  rows: number,
): Tensor {
  return tidy(() => {
    const all = tf.concat(slopes);
    const weights = new Float64Array(at(all.shape, 0));
    members.forEach((member, i) => {
      member.edges.forEach((edge, token) => {
        weights[edge] = at(weights, edge) + at(at(gradients, i), token);
      });
    });
    const column = tf.tensor2d(Float32Array.from(weights), [weights.length, 1]);
    const segments = paddedIntegers(edges.rows, weights.length);
    return tf.unsortedSegmentSum(tf.mul(all, column), segments, rows);
  });
}

function record(
  model: Model,
  policy: Policy,
  tree: PrefixTree,
  backward: boolean,
): void {
  model.record(backward ? "trained" : "scored", {
    positions: tree.positions,
    headRows: new Set(tree.edges.rows).size,
    adapterSize: policy.size,
    backward,
  });
}
