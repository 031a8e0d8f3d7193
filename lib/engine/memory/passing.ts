/** The memory that each kind of work holds only while it runs, in bytes. */

import { range } from "../../arrays.ts";
import type { Architecture } from "../../model/architecture.ts";
import { bucket, fineBucket, LOGIT_ROWS, paddedRows } from "../buckets.ts";
import type { EnginePlan } from "../options.ts";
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
  const slots = Math.min(plan.cacheTokens, fineBucket(promised * room, 2048));
  const slotBytes = cacheSlotBytes(architecture, workload);
  const rows = Math.min(running, Math.ceil(slots / reply));
  // Plain XLA gathers each row's context, in one layer at a time.
  const gathered =
    plan.kernels === "none"
      ? SAMPLED_AT_ONCE *
        bucket(longestPrompt + reply, 64) *
        16 *
        architecture.kvHeads *
        architecture.headDim
      : 0;
  return (
    slots * slotBytes + gathered + headBytes(setting, bucket(rows, 16, 4), 1)
  );
}

function learningBytes(setting: Setting, groups: Groups): number {
  const { architecture, workload, plan } = setting;
  const { layers, hidden, heads, kvHeads, headDim, mlp } = architecture;
  const cuts = REPLY_SHARES.map((share) =>
    largestMicroBatch(
      { ...groups, reply: Math.ceil(share * groups.reply) },
      plan.microBatchTokens,
    ),
  );
  const rows = paddedRows(Math.max(...cuts));
  const plain = plan.kernels === "none";
  // A layer keeps its input and the results of its products and attention.
  const results =
    4 * (hidden + 2 * (heads + kvHeads) * headDim) +
    2 * mlp * (plain ? 4 : valueBytes(workload));
  const kept = layers * (4 * hidden + (plan.recompute ? 0 : results));
  // One layer's backward pass, which in plain XLA holds all its attention scores.
  const working = 2 * results + 16 * mlp + (plain ? 16 * heads * rows : 0);
  return rows * (kept + working) + headBytes(setting, LOGIT_ROWS, 2);
}

/** `copies` of the logits serve our kernels. XLA's products take more. */
function headBytes(
  { architecture: { vocab, hidden }, workload, plan }: Setting,
  rows: number,
  copies: number,
): number {
  const logits = 4 * rows * vocab;
  if (plan.kernels !== "none") return copies * logits;
  const widened = workload.precision === "bf16" ? 4 * vocab * hidden : 0;
  return 4 * logits + widened;
}

/** Its rows, if all replies are of one length. */
function largestMicroBatch(groups: Groups, maxRows: number): number {
  const { shared, usualPrompt, longestPrompt, reply } = groups;
  const sizes = range(Math.min(groups.count, SPLIT.groups)).flatMap((group) => {
    const prompt = group === 0 ? longestPrompt : usualPrompt;
    return range(Math.min(groups.replies, SPLIT.replies)).map((i) => ({
      length: prompt + reply - 1,
      shared: i > 0 ? prompt : Math.min(shared, prompt - 1),
    }));
  });
  return Math.max(...cheapestSplit(sizes, maxRows).map(({ rows }) => rows));
}
