/**
 * Samples a batch on a remote pool, which the learner gives weights to. Each rollout
 * goes its own way, so a group is graded as soon as it is whole, and fails alone.
 */

import { abortable } from "../../lib/abortable.ts";
import { at } from "../../lib/arrays.ts";
import { CohortError, OutageError } from "../../lib/errors.ts";
import type { Tokenizer } from "../../lib/model/tokenizer.ts";
import type { PoolClient } from "../../lib/pools/client.ts";
import { versionName } from "../../lib/pools/names.ts";
import type {
  Outcome,
  Policy,
  PoolOrder,
  Rollout,
} from "../../lib/transport/messages.ts";
import type { WeightSource } from "../../lib/transport/transport.ts";
import { WithdrawnError } from "../../lib/transport/weights.ts";
import type { EpisodeParts } from "./episodes.ts";
import { failure, gradeGroup, type Ungraded } from "./grading.ts";
import type { HeldBatch } from "./held-batch.ts";
import type { Pools } from "./pools.ts";
import { type Sampling, sampleReplies } from "./replies.ts";

export interface PoolParts extends EpisodeParts {
  pools: Pools;
  weights: WeightSource;
}

interface OpenedPool {
  client: PoolClient;
  tokenizer: Tokenizer;
  served: NonNullable<PoolOrder["served"]>;
}

const OVER = new CohortError("The group is over.");

export function answerOnPool(
  parts: PoolParts,
  batch: HeldBatch,
  name: string,
  served: OpenedPool["served"],
): Promise<Outcome[]> {
  const { pools, weights } = parts;
  async function open(signal: AbortSignal): Promise<OpenedPool> {
    const client = pools.client(name);
    const finding = weights.base(batch.newest.policy, { weights: false });
    const tokenizer = pools.tokenizer(await abortable(finding, signal));
    return { client, served, tokenizer };
  }
  return batch.inStages(open, (pool, signal) => {
    // The next batch fills the room that this one's shorter replies leave.
    batch.onSampled();
    return batch.answerEach((one) => outcomeOf(parts, pool, one, signal));
  });
}

/** Never rejects. A group is from one version, or it is sampled again. */
async function outcomeOf(
  parts: PoolParts,
  pool: OpenedPool,
  rollout: Rollout,
  signal: AbortSignal,
): Promise<Outcome> {
  for (let oldest = rollout.policy; ; ) {
    try {
      const policy = await abortable(parts.weights.newest(oldest), signal);
      oldest = { ...policy, version: policy.version + 1 };
      const replies = await sampleGroup(parts, pool, rollout, policy, signal);
      return await gradeGroup(parts, policy, rollout, replies, signal);
    } catch (error) {
      if (error instanceof WithdrawnError) continue;
      const cause = error instanceof OutageError ? "outage" : "rollout";
      return failure(rollout, cause, error);
    }
  }
}

async function sampleGroup(
  parts: PoolParts,
  { client, tokenizer, served }: OpenedPool,
  rollout: Rollout,
  policy: Policy,
  signal: AbortSignal,
): Promise<Ungraded[]> {
  const over = new AbortController();
  const sample = client.group({
    served: { ...served, name: versionName(served.prefix, policy.version) },
    spell: tokenizer.spell,
    signal: over.signal,
    async onWait(): Promise<void> {
      const newest = await parts.weights.newest(policy);
      if (newest.version === policy.version) return;
      throw new WithdrawnError("The servers have moved on to a later version.");
    },
  });
  const sampling: Sampling = {
    adapter: null,
    model: {
      tokenizer,
      engine: { sample: (_, requests) => sample(requests), async release() {} },
    },
  };
  // A server makes its own batches, so turns gain nothing by waiting for each other.
  const episodes = rollout.episodes && { ...rollout.episodes, inStep: false };
  try {
    const asked = [{ ...rollout, episodes }];
    return at(await sampleReplies(parts, sampling, asked, signal), 0);
  } finally {
    // Cancels the other replies of a group that has failed.
    over.abort(OVER);
  }
}
