/** Processes that stop for longer than their lease, and then go on as if they had not. */

import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LEASE_MS } from "../cluster.ts";
import { isStopped } from "../processes.ts";
import { checkpointNames } from "../records.ts";
import { until } from "../waiting.ts";
import {
  trainingLearner,
  trapped,
  trappedInCheckpoint,
  victim,
} from "./aim.ts";

async function freeze(service) {
  if (!service) return null;
  process.kill(service.pid, "SIGSTOP");
  await until(`${service.name} to stop`, () => isStopped(service.pid));
  return service;
}

/** Has the other learner take the job, pausing whatever else it is busy with. */
async function handOver({ jobs, services }, frozen, { job, epoch }) {
  const paused = new Set();
  const taken = await until(`a successor on ${job}`, async () => {
    const status = jobs.statusOf(job);
    if (status.epoch > epoch) return "yes";
    if (status.learner) return null;
    if (status.state !== "queued" || status.error === null) return "no";
    for (const { line } of services.filter((one) => one !== frozen)) {
      if (!line || line.job === job || paused.has(line.job)) continue;
      paused.add(line.job);
      await jobs.steer(line.job, "pause");
    }
    return null;
  });
  for (const id of paused) await jobs.steer(id, "resume");
  return taken === "yes";
}

/** Wakes it once a successor has claimed the run, or has also trained past it. */
async function supersede({ cluster }, learner, overtaken) {
  if (!learner) return false;
  // Its last log lines may still be in the pipe.
  await sleep(50);
  const { line } = learner;
  const landed = !!line && (await handOver(cluster, learner, line));
  if (landed) {
    const run = join(cluster.store, "jobs", line.job, "run");
    const claimed = () =>
      fs
        .readdirSync(join(run, "epochs"))
        .some(
          (name) =>
            Number(name) > line.epoch &&
            fs.statSync(join(run, "epochs", name)).size > 0,
        );
    const passed = () => checkpointNames(run).at(-1)?.step > line.step + 1;
    await until(
      `the successor on ${line.job} to get ahead`,
      () =>
        claimed() &&
        (!overtaken || passed() || !cluster.jobs.open().includes(line.job)),
    );
  }
  process.kill(learner.pid, "SIGCONT");
  await until(
    `${learner.name} to let go`,
    () => !landed || learner.line !== line,
  );
  return landed;
}

export async function freezeLearner(context) {
  const learner = await freeze(await trainingLearner(context));
  return supersede(context, learner, context.pick([false, true]));
}

export async function freezeInCheckpoint(context) {
  return supersede(context, await trappedInCheckpoint(context), true);
}

export async function freezeInAppend(context) {
  return supersede(context, await trapped(context, "append"), true);
}

/** In its claim, or as it winds the folder back. */
export async function freezeInTakeover(context) {
  const { line } = (await trainingLearner(context)) ?? {};
  if (!line) return false;
  const { jobs } = context.cluster;
  const learner = await trapped(
    context,
    "takeover",
    context.between(0, 70),
    async () => {
      await jobs.steer(line.job, "pause");
      await jobs.steer(line.job, "resume");
    },
  );
  return supersede(context, learner, context.pick([false, true]));
}

export const freezeOne = (kind) => async (context) => {
  const service = await freeze(await victim(context, kind));
  if (!service) return false;
  await sleep(context.between(1.2 * LEASE_MS, 2 * LEASE_MS));
  return process.kill(service.pid, "SIGCONT");
};

export async function pauseAndResume(context) {
  const { line } = (await trainingLearner(context)) ?? {};
  const { jobs } = context.cluster;
  if (!line || !(await jobs.steer(line.job, "pause"))) return false;
  if (context.pick([false, true])) {
    await until(
      `${line.job} to be let go`,
      () => !jobs.statusOf(line.job).learner,
    );
  }
  return jobs.steer(line.job, "resume");
}
