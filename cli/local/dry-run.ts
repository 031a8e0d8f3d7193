/** The checks that `cohort train` can make without loading a model. */

import { abortable } from "../../lib/abortable.ts";
import { Environments } from "../../lib/environments/environments.ts";
import { counted } from "../../lib/figures.ts";
import type { Job } from "../../lib/job/schema.ts";
import { checkLoggers } from "../../lib/loggers/loggers.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import { checkPool } from "../../lib/pools/pool.ts";
import { type CheckResult, checkRewards } from "../../lib/rewards/checks.ts";
import { inspectFolder } from "../../lib/runs/claim.ts";
import { localServers } from "../../lib/servers/registry.ts";
import type { Watch } from "../../lib/telemetry/events.ts";
import { createGrader } from "../../services/grader/grader.ts";
import { givenAdapter } from "../../services/learner/given-adapter.ts";
import { fitPrompts, inputsFor } from "../../services/learner/inputs.ts";
import { MemoryPlanner } from "../../services/learner/memory/fit.ts";
import { measuredLengths } from "../../services/learner/memory/lengths.ts";
import { showcaseOrders } from "../../services/learner/showcase.ts";
import { memoryLines } from "../terminal/memory.ts";
import { shortPath } from "../terminal/output.ts";

/** Loads the job's rewards, and scores its checks. */
export function checkGrading(
  job: Job,
  { signal, onEvent }: Watch,
): Promise<CheckResult[]> {
  const grader = createGrader();
  const notify = (message: string): void =>
    onEvent({ type: "notice", message });
  return abortable(checkRewards(grader, job, notify), signal).finally(() =>
    grader.close(),
  );
}

function checkEnvironment(job: Job, { signal }: Watch): Promise<void> {
  const [grader, environments] = [createGrader(), new Environments()];
  return abortable(environments.check(job, grader), signal).finally(() =>
    Promise.all([environments.close(), grader.close()]),
  );
}

/** Every check that training makes before its first step, and the memory estimate. */
export async function dryRun(
  job: Job,
  folder: string,
  resume: boolean,
  watch: Watch,
): Promise<void> {
  const { signal, onEvent } = watch;
  const record = inspectFolder(folder, job, resume);
  const samples = job.rollouts.pool === null;
  if (!samples) checkPool(job, localServers());
  checkLoggers(job, localServers());
  await checkGrading(job, watch);
  await checkEnvironment(job, watch);
  const inputs = await inputsFor(job, { folder, record }, watch, {
    weights: false,
  });
  if (job.lora && !record) givenAdapter(job.lora, inputs.model.architecture);
  const settled = { ...record?.pinned.plan, ...job.engine };
  const planner = new MemoryPlanner(inputs, settled, samples);
  const tokenizer = loadTokenizer(inputs.model.folder, job.template);
  const prompts = await fitPrompts(inputs, tokenizer, onEvent, signal);
  showcaseOrders(job, prompts.train);
  const lines = [
    ...memoryLines(planner.fit(measuredLengths(inputs, prompts))),
    `The job is sound: ${counted(prompts.train.rows.length, "prompt")} to train on and ${prompts.eval.rows.length} held out. It would ${record ? "resume" : "write to"} ${shortPath(folder)}.`,
  ];
  onEvent({ type: "notice", message: lines.join("\n") });
}
