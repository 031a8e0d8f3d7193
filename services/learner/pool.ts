/** A learner's use of the inference servers that its job names. */

import { createHash } from "node:crypto";
import { hostname } from "node:os";
import { InputError } from "../../lib/errors.ts";
import { type AdapterShape, adapterShape } from "../../lib/model/adapter.ts";
import { loadTokenizer, type Tokenizer } from "../../lib/model/tokenizer.ts";
import { Check } from "../../lib/pools/check.ts";
import type { Kinship } from "../../lib/pools/meaning.ts";
import { newPrefix } from "../../lib/pools/names.ts";
import { checkPool, locatePool } from "../../lib/pools/pool.ts";
import { Reference } from "../../lib/pools/reference.ts";
import { checkSupervised } from "../../lib/pools/supervised.ts";
import { Tenancy } from "../../lib/pools/tenancy.ts";
import { NO_SERVERS } from "../../lib/servers/registry.ts";
import type { PoolOrder } from "../../lib/transport/messages.ts";
import type { LearnerParts } from "./learner.ts";
import { checkPrompts } from "./prompts.ts";
import { givenAdapter } from "./weight-kinds.ts";

export interface OpenPool {
  order: PoolOrder;
  /** Of the servers' log-probs with the learner's. */
  kinship: Kinship;
  /** Null if the workers load each version themselves. */
  tenancy: Pick<Tenancy, "publish" | "retireBefore"> | null;
  /** False while a worker may be sampling there. */
  idle: boolean;
}

const NOTICES: Record<Kinship, string | null> = {
  same: null,
  untempered:
    "are from before the temperature. This job's loss does not use them, and the gap to the learner's is measured at temperature 1, on one group a step.",
  other:
    "are from after the job's filters or penalty. This job's loss does not use them, but the gap to the learner's cannot be measured.",
};

/**
 * Claims and checks the job's pool, if it has one, while the engine still has the
 * base model. The servers are left as they were found, however `work` ends.
 */
export async function withPool<Result>(
  parts: LearnerParts,
  work: (parts: LearnerParts) => Promise<Result>,
): Promise<Result> {
  const { job, model, run, servers = NO_SERVERS, signal, onEvent } = parts;
  if (job.rollouts.pool === null) return work(parts);
  const name = job.rollouts.pool;
  checkPool(job, servers);
  const pool = locatePool(name, servers);
  const tokenizer = loadTokenizer(model.folder, job.template);
  const reference = new Reference(parts.engine);
  const check = new Check({
    job,
    pool,
    architecture: model.architecture,
    tokenizer,
    reference,
    shape: shapeOf(parts),
    overflow: (context) => overflow(parts, tokenizer, context),
  });
  function opened(
    served: PoolOrder["served"],
    tenancy: Tenancy | null,
  ): OpenPool {
    if (!job.lora) reference.detach();
    const { kinship = "same" } = check;
    const message = `The log-probs of ${pool.label} ${NOTICES[kinship]}`;
    if (NOTICES[kinship]) onEvent({ type: "notice", message });
    return {
      order: { name, served },
      kinship,
      tenancy,
      idle: true,
    };
  }

  if (pool.kind === "supervised") {
    onEvent({ type: "progress", task: `Checking ${pool.label}` });
    const {
      precision,
      model: { quantize },
    } = job;
    const { threads } = parts.engine.plan;
    const form = { folder: model.folder, precision, quantize, threads };
    await checkSupervised(pool, form, check, signal);
    return work({ ...parts, pool: opened(null, null) });
  }
  const prefix = newPrefix();
  const tenancy = await Tenancy.claim({
    pool,
    claimant: {
      prefix,
      owner: ownerOf(parts),
      epoch: run.epoch,
      sole: !job.lora,
    },
    check,
    model: { ...model, name: job.model.name },
    signal,
    onEvent,
  });
  let open: OpenPool | undefined;
  try {
    await tenancy.open();
    open = opened({ type: job.lora ? "adapter" : "weights", prefix }, tenancy);
    const either = AbortSignal.any([signal, tenancy.signal]);
    return await work({ ...parts, pool: open, signal: either });
  } finally {
    await tenancy.close(open?.idle ?? true);
  }
}

/** Every job outside a cluster has the same id, but not the same folder. */
function ownerOf({ jobId, run, leaseMs }: LearnerParts): string {
  const job = leaseMs === null ? `${hostname()}:${run.folder}` : jobId;
  return createHash("sha256").update(job).digest("hex").slice(0, 16);
}

function shapeOf({ job: { lora }, model }: LearnerParts): AdapterShape | null {
  if (!lora) return null;
  return givenAdapter(lora, model.architecture) ?? adapterShape(lora);
}

async function overflow(
  { job, prompts, signal }: LearnerParts,
  tokenizer: Tokenizer,
  context: number,
): Promise<string | null> {
  if (context >= prompts.train.context) return null;
  if (job.environment && job.environment.maxTokens > context) {
    return `an episode of environment.maxTokens, which is ${job.environment.maxTokens}`;
  }
  for (const { rows, maxTokens } of [prompts.train, prompts.eval]) {
    const strict: typeof job = {
      ...job,
      data: { ...job.data, maxPromptTokens: null, tooLong: "refuse" },
      sampling: { ...job.sampling, maxTokens },
    };
    try {
      await checkPrompts(rows, strict, tokenizer, context, { signal });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return `the job's longest prompt with a reply of ${maxTokens}`;
    }
  }
  return null;
}
