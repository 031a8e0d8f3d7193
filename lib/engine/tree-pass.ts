/** One micro-batch through the model: its tokens' log-probs, and their gradient. */

import { at, range } from "../arrays.ts";
import type { Projection } from "../model/architecture.ts";
import { paddedRows } from "./buckets.ts";
import type { LayerContext, LayerLora } from "./decoder.ts";
import { type Dropout, dropoutKeys } from "./dropout.ts";
import type { TokenScores } from "./engine.ts";
import { cellsOf, dispose, type Pass, tidy } from "./executor.ts";
import {
  gradientFromLogits,
  gradientFromSlopes,
  type MemberGradients,
  scoreEdges,
} from "./head-pass.ts";
import type { Model, Policy } from "./model.ts";
import { paddedIntegers } from "./padding.ts";
import type { PrefixTree } from "./prefix-tree.ts";
import type { WeightGradient } from "./weight-gradient.ts";
import type { Tensor } from "./xla/tensorflow.ts";

export interface PassOptions {
  /** Trains all weights: the backward pass adds their gradient to this. */
  into?: WeightGradient;
  /** Of the adapter's inputs. */
  dropout?: Dropout;
  /** Says that `backward` will get one, which saves a product. */
  entropyGradient?: boolean;
}

export interface TreePass {
  /** One for each member of the tree. */
  scores: TokenScores[];
  /** Takes each member's d loss / d log-probs, and perhaps d loss / d entropies. */
  backward(
    gradients: ArrayLike<number>[],
    onAdapterGradient?: (layer: number, gradient: LayerLora) => void,
    entropyGradients?: MemberGradients,
  ): void;
  dispose(): void;
}

type Context = Omit<LayerContext, "weights">;
type LayerPass = Pass<{ x: Tensor; lora?: LayerLora }>;

export function scoreTree(
  model: Model,
  policy: Policy,
  tree: PrefixTree,
  temperature: number,
): TokenScores[] {
  record(model, policy, tree, false);
  const { head } = model.weightsOf(policy);
  return tidy(() => {
    const { x, context } = begin(model, policy, tree);
    const hidden = model.forward(x, policy, context);
    return scoreEdges({ model, head, tree, hidden, temperature }, false).scores;
  });
}

export function forwardTree(
  model: Model,
  policy: Policy,
  tree: PrefixTree,
  temperature: number,
  options: PassOptions = {},
): TreePass {
  const totals = options.into?.totals;
  const { head } = model.weightsOf(policy);
  const kept = tidy(() => {
    const { x, context } = begin(model, policy, tree);
    const { hidden, ...rest } = forwardLayers(
      model,
      policy,
      x,
      context,
      options,
    );
    const pass = { model, head, tree, hidden, temperature };
    const withSlopes = !totals && !options.entropyGradient;
    return { x, context, hidden, ...rest, ...scoreEdges(pass, withSlopes) };
  });
  const { hidden, layers, scores, slopes } = kept;
  const headPass = { model, head, tree, hidden, temperature };

  const backward: TreePass["backward"] = (
    logprobs,
    onAdapter,
    entropies = [],
  ) =>
    tidy(() => {
      let dx =
        slopes.length > 0 && !entropies.some(Boolean)
          ? gradientFromSlopes(headPass, slopes, logprobs)
          : gradientFromLogits(headPass, { logprobs, entropies }, totals?.head);
      for (const layer of range(layers.length).reverse()) {
        const pass = at(layers, layer);
        const { x, lora } = totals
          ? { x: pass.accumulate(dx, cellsOf(totals.layers[layer])) }
          : pass.backward(dx);
        if (lora) onAdapter?.(layer, lora);
        dispose([dx, lora, pass]);
        dx = x;
      }
      if (totals) {
        const ids = paddedIntegers(tree.ids, at(dx.shape, 0));
        model.run.embeddingGradient({ total: totals.embedding, ids, dx });
      }
      record(model, policy, tree, true);
    });
  return { scores, backward, dispose: () => dispose(kept) };
}

function forwardLayers(
  model: Model,
  policy: Policy,
  input: Tensor,
  context: Context,
  { into, dropout }: PassOptions,
): { hidden: Tensor; layers: LayerPass[]; contexts: Context[] } {
  const draw = dropout?.rate
    ? dropoutKeys(model.options.architecture, dropout, at(input.shape, 0))
    : undefined;
  const contexts: Context[] = [];
  let x = input;
  const layers = model.weightsOf(policy).layers.map((weights, layer) => {
    const lora = policy.layers[layer] ?? {};
    const own = {
      ...context,
      dropout: draw?.(Object.keys(lora) as Projection[]),
    };
    contexts.push(own);
    const pass = into
      ? model.run.wholeLayerPass({ x, weights }, context)
      : model.run.layerPass({ x, lora }, { ...own, weights });
    x = pass.output;
    return pass;
  });
  return { hidden: x, layers, contexts };
}

function begin(
  model: Model,
  policy: Policy,
  { ids, positions, ends }: PrefixTree,
): { x: Tensor; context: Context } {
  const rows = paddedRows(ids.length, model.options.ops.allNative);
  const { x, count, angles } = model.embed(ids, positions, rows, policy);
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

function record(
  model: Model,
  policy: Policy,
  tree: PrefixTree,
  backward: boolean,
): void {
  const { positions, edges, repeated } = tree;
  const work = {
    positions: positions.slice(repeated),
    headRows: new Set(edges.rows.filter((row) => row >= repeated)).size,
    adapterSize: policy.size,
    backward,
    allWeights: policy.weights !== undefined,
  };
  model.record(backward ? "trained" : "scored", work, repeated);
}
