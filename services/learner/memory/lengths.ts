/** How long a job's prompts are, in tokens, without tokenising them all. */

import { range, sharedLength, sum } from "../../../lib/arrays.ts";
import { type Row, type Rows, rowAt } from "../../../lib/data/rows.ts";
import type { Groups } from "../../../lib/engine/memory/workload.ts";
import { type Fitted, type Inputs, longestSequence } from "../inputs.ts";

export type Lengths = Pick<Groups, "shared" | "usualPrompt" | "longestPrompt">;

export type JobLengths = Record<"train" | "eval" | "sft", Lengths>;

const SAMPLED_ROWS = 32;
/** Of text that the sample does not reach. Prose has nearer 4. */
const BYTES_PER_TOKEN = 3;

/** Never too short, and known before the tokenizer has loaded. */
export function boundedLengths(inputs: Inputs): JobLengths {
  const longest = longestSequence(inputs);
  const all = (tokens: number): Lengths => ({
    shared: 0,
    usualPrompt: tokens,
    longestPrompt: tokens,
  });
  const prompts = all(Math.max(1, longest - inputs.job.sampling.maxTokens));
  return { train: prompts, eval: prompts, sft: all(longest) };
}

export function measuredLengths(inputs: Inputs, prompts: Fitted): JobLengths {
  const bounds = boundedLengths(inputs);
  const measure = (
    split: keyof JobLengths,
    rows: Rows,
    encode: (row: Row) => number[],
  ): Lengths => {
    const sample = spreadOver(rows).filter((row) => row.messages.length > 0);
    if (sample.length === 0)
      return { shared: 0, usualPrompt: 1, longestPrompt: 1 };
    const ids = sample.map(encode);
    const lengths = ids.map(({ length }) => length);
    const unseen =
      inputs.data.longest[split] - Math.max(...sample.map(bytesOf));
    const longest =
      Math.max(...lengths) + Math.max(0, unseen) / BYTES_PER_TOKEN;
    return {
      shared: Math.min(...ids.map((one) => sharedLength(one, ids[0] ?? []))),
      usualPrompt: Math.ceil(sum(lengths) / lengths.length),
      longestPrompt: Math.ceil(
        Math.max(...lengths, Math.min(longest, bounds[split].longestPrompt)),
      ),
    };
  };
  const { train, eval: heldOut, sft } = prompts;
  return {
    train: measure("train", train.rows, train.encode),
    eval: measure("eval", heldOut.rows, heldOut.encode),
    sft: sft
      ? measure("sft", sft.rows, (row) => sft.encode(row).ids)
      : bounds.sft,
  };
}

function spreadOver(rows: Rows): Row[] {
  const count = Math.min(SAMPLED_ROWS, rows.length);
  return range(count).map((i) =>
    rowAt(rows, Math.floor((i * rows.length) / count)),
  );
}

function bytesOf({ messages }: Row): number {
  return sum(messages.map(({ content }) => Buffer.byteLength(content)));
}
