/** The memory that each kind of work holds only while it runs, in bytes. */

import { range, sum } from "../../arrays.ts";
import {
  type Architecture,
  PROJECTIONS,
  projectionShape,
} from "../../model/architecture.ts";
import {
  AMPLE_ROWS,
  ATTENTION_BLOCK,
  bucket,
  DECODING_BUCKETS,
  LOGIT_ROWS,
  paddedRows,
} from "../buckets.ts";
import { type EnginePlan, isAllNative } from "../options.ts";
import { cheapestSplit } from "../prefix-tree.ts";
import { trainedTensors, valueBytes } from "./lasting.ts";
import type { Groups, Workload } from "./workload.ts";

export interface Passing {
  /** The KV cache, and a decoding step's logits. */
  sampling: number;
  /** A micro-batch's activations, and a chunk of logits. */
  learning: number;
  /** The largest tensor's next values and optimiser state. */
  update: number;
}

/** The most replies that the sampler has in progress. */
const SAMPLED_AT_ONCE = 256;
/** Enough of a batch to show how it is cut into micro-batches. */
const SPLIT = { groups: 8, replies: 64 };

/** Shorter replies can pack into larger micro-batches, so a few lengths are tried. */
const REPLY_SHARES = [1, 0.9, 0.8, 0.7];

interface Setting {
  architecture: Architecture;
  workload: Workload;
  plan: EnginePlan;
}

export function passingMemory(setting: Setting): Passing {
  const { architecture, workload } = setting;
  const { sampled, training } = workload;
  const most = (sizes: number[]): number => Math.max(0, ...sizes);
  const tensors = training ? trainedTensors(architecture, training) : [];
  return {
    sampling: most(sampled.map((groups) => samplingBytes(setting, groups))),
    learning: most(
      (training?.batches ?? []).map((groups) => learningBytes(setting, groups)),
    ),
    update: 12 * most(tensors.map(({ size }) => size)),
  };
}

export function cacheSlotBytes(
  { layers, kvHeads, headDim }: Architecture,
  workload: Workload,
): number {
  return valueBytes(workload) * layers * 2 * kvHeads * headDim;
}

function samplingBytes(setting: Setting, groups: Groups): number {
  const { architecture, workload, plan } = setting;
  const { count, replies, shared, usualPrompt, longestPrompt, reply } = groups;
  const running = Math.min(SAMPLED_AT_ONCE, count * replies);
  const prompts = Math.ceil(running / replies);
  const promised =
    longestPrompt + (prompts - 1) * (usualPrompt - shared) + running * reply;
  // The sampler leaves room to grow if more replies wait, or more turns will come.
  const room = groups.episodes || count * replies > running ? 2 : 1;
  const { cache } = DECODING_BUCKETS[plan.kernels === "gpu" ? "gpu" : "plain"];
  const slots = Math.min(plan.cacheTokens, cache(promised * room));
  const slotBytes = cacheSlotBytes(architecture, workload);
  const rows = Math.min(running, Math.ceil(slots / reply));
  // XLA gathers each row's context, in one layer at a time: whole, or a block of it.
  const context = bySet(
    plan,
    bucket(longestPrompt + reply, 64),
    ATTENTION_BLOCK,
  );
  const gathered =
    SAMPLED_AT_ONCE *
    context *
    16 *
    architecture.kvHeads *
    architecture.headDim;
  return (
    slots * slotBytes +
    gathered +
    expandedBytes(setting) +
    headBytes(setting, bucket(rows, 16, 4), 1)
  );
}

function learningBytes(setting: Setting, groups: Groups): number {
  const { architecture, workload, plan } = setting;
  const { layers, hidden, heads, kvHeads, headDim, mlp } = architecture;
  const cuts = REPLY_SHARES.map((share) =>
    largestMicroBatch(
      { ...groups, reply: Math.ceil(share * groups.reply) },
      plan,
    ),
  );
  const allNative = isAllNative(plan.kernels, workload.precision);
  const rows = paddedRows(Math.max(...cuts), allNative);
  const plain = plan.kernels === "none";
  // A layer keeps its input and the results of its products and attention.
  const results =
    4 * (hidden + 2 * (heads + kvHeads) * headDim) +
    2 * mlp * (plain ? 4 : valueBytes(workload));
  const kept = layers * (4 * hidden + (plan.recompute ? 0 : results));
  // One layer's backward pass, for which XLA holds attention's scores.
  const scores = 16 * heads * bySet(plan, rows, ATTENTION_BLOCK);
  const working = 2 * results + 16 * mlp + scores;
  return (
    rows * (kept + working) +
    expandedBytes(setting) +
    headBytes(setting, LOGIT_ROWS, 2)
  );
}

/** Of a cost that our kernels do not have. */
function bySet({ kernels }: EnginePlan, plain: number, gpu: number): number {
  return kernels === "none" ? plain : kernels === "gpu" ? gpu : 0;
}

/** A GPU may have expanded all of a layer's NF4 matrices at once. */
function expandedBytes({ architecture, workload, plan }: Setting): number {
  if (plan.kernels !== "gpu" || workload.nf4.size === 0) return 0;
  const shapes = PROJECTIONS.map((name) => projectionShape(architecture, name));
  return valueBytes(workload) * sum(shapes.map(([a, b]) => a * b));
}

/** `copies` of the logits serve our kernels. XLA's products take more. */
function headBytes(
  { architecture: { vocab, hidden }, workload, plan }: Setting,
  rows: number,
  copies: number,
): number {
  const logits = 4 * rows * vocab;
  if (plan.kernels === "gpu") return 4 * logits;
  if (plan.kernels !== "none") return copies * logits;
  const widened = workload.precision === "bf16" ? 4 * vocab * hidden : 0;
  return 4 * logits + widened;
}

/** Its rows, if all replies are of one length. */
function largestMicroBatch(groups: Groups, plan: EnginePlan): number {
  const { shared, usualPrompt, longestPrompt, reply } = groups;
  const sizes = range(Math.min(groups.count, SPLIT.groups)).flatMap((group) => {
    const prompt = group === 0 ? longestPrompt : usualPrompt;
    return range(Math.min(groups.replies, SPLIT.replies)).map((i) => ({
      length: prompt + reply - 1,
      shared: i > 0 ? prompt : Math.min(shared, prompt - 1),
    }));
  });
  const ample = AMPLE_ROWS[plan.kernels === "gpu" ? "gpu" : "cpu"];
  const batches = cheapestSplit(sizes, plan.microBatchTokens, ample);
  return Math.max(...batches.map(({ rows }) => rows));
}
