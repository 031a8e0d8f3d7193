/** A learner's use of the inference servers that its job names. */

import { createHash } from "node:crypto";
import { hostname } from "node:os";
import { InputError } from "../../lib/errors.ts";
import { type AdapterShape, adapterShape } from "../../lib/model/adapter.ts";
import { loadTokenizer, type Tokenizer } from "../../lib/model/tokenizer.ts";
import { Check } from "../../lib/pools/check.ts";
import { checkLocal } from "../../lib/pools/local.ts";
import type { Kinship } from "../../lib/pools/meaning.ts";
import { newPrefix } from "../../lib/pools/names.ts";
import {
  checkPool,
  locatePool,
  type RemotePool,
} from "../../lib/pools/pool.ts";
import { Scorer } from "../../lib/pools/scorer.ts";
import { Tenancy } from "../../lib/pools/tenancy.ts";
import { NO_SERVERS } from "../../lib/servers/registry.ts";
import type { PoolOrder } from "../../lib/transport/messages.ts";
import { givenAdapter } from "./given-adapter.ts";
import type { LearnerParts } from "./learner.ts";
import { namingPool, servingVersions } from "./pool-line.ts";
import { checkPrompts } from "./prompts.ts";

/** Outside a cluster nobody else would take the job, and a server starts slowly. */
const LONE_OUTAGE_MS = 600_000;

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
  const { job, model, servers = NO_SERVERS, onEvent } = parts;
  if (job.rollouts.pool === null) return work(parts);
  const name = job.rollouts.pool;
  checkPool(job, servers);
  const pool = locatePool(name, servers);
  const tokenizer = loadTokenizer(model.folder, job.template);
  const scorer = new Scorer(parts.engine);
  const check = new Check({
    job,
    pool,
    architecture: model.architecture,
    tokenizer,
    scorer,
    shape: shapeOf(parts),
    overflow: (context) => overflow(parts, tokenizer, context),
  });

  function onChecked(
    checked: LearnerParts,
    served: PoolOrder["served"],
  ): Promise<Result> {
    if (!job.lora) scorer.detach();
    const { kinship = "same" } = check;
    const message = `The log-probs of ${pool.label} ${NOTICES[kinship]}`;
    if (NOTICES[kinship]) onEvent({ type: "notice", message });
    const queues = namingPool(checked.queues, { name, served });
    return work({ ...checked, queues, kinship });
  }

  if (pool.kind === "remote") return asTenant(parts, pool, check, onChecked);
  onEvent({ type: "progress", task: `Checking ${pool.label}` });
  const form = {
    folder: model.folder,
    precision: job.precision,
    quantize: job.model.quantize,
    threads: parts.engine.plan.threads,
  };
  await checkLocal(pool, form, check, parts.signal);
  return onChecked(parts, null);
}

async function asTenant<Result>(
  parts: LearnerParts,
  pool: RemotePool,
  check: Check,
  work: (parts: LearnerParts, served: PoolOrder["served"]) => Promise<Result>,
): Promise<Result> {
  const { job, model, run, leaseMs, signal, onEvent } = parts;
  const prefix = newPrefix();
  const owner = ownerOf(parts);
  const tenancy = await Tenancy.claim({
    pool,
    claimant: { prefix, owner, epoch: run.epoch, sole: !job.lora },
    check,
    model: { ...model, name: job.model.name },
    signal,
    onEvent,
  });
  const { maxStaleness } = job.rollouts;
  const { isIdle, ...ends } = servingVersions(parts, tenancy, maxStaleness);
  try {
    await tenancy.open();
    return await work(
      {
        ...parts,
        ...ends,
        outageMs: leaseMs === null ? LONE_OUTAGE_MS : undefined,
        signal: AbortSignal.any([signal, tenancy.signal]),
      },
      { type: job.lora ? "adapter" : "weights", prefix },
    );
  } finally {
    await tenancy.close(isIdle());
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
