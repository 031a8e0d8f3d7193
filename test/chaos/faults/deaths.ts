/** Processes that end. */

import { setTimeout as sleep } from "node:timers/promises";
import { connectsFrom, engineOf } from "../processes.ts";
import { until } from "../waiting.ts";
import {
  stalledTransfer,
  trainingLearner,
  trappedInCheckpoint,
  victim,
} from "./aim.ts";

async function kill(service) {
  await service?.end("SIGKILL");
  return !!service;
}

export const killOne = (kind) => async (context) =>
  kill(await victim(context, kind));

/** With a submission on its way, which must become exactly one job. */
export async function killApi(context) {
  const { cluster, between } = context;
  const api = await victim(context, "api");
  if (!api) return false;
  const killing = sleep(between(0, 20)).then(() => kill(api));
  const [{ id, repeat }] = await Promise.all([cluster.jobs.submit(), killing]);
  if ((await repeat()) !== id)
    cluster.problems.push(`a repeat of ${id} made another job`);
  return true;
}

export async function killInCheckpoint(context) {
  return kill(await trappedInCheckpoint(context));
}

export async function killSender(context) {
  return kill((await stalledTransfer(context))?.learner);
}

export async function killReceiver(context) {
  const { link } = (await stalledTransfer(context)) ?? {};
  if (!link) return false;
  const workers = context.cluster.up("rollout-worker");
  const landed = await kill(
    workers.find(({ pid }) => connectsFrom(pid, link.clientPort)),
  );
  link.cut();
  return landed;
}

/** Kills each worker that takes one group. A quick answer makes it a miss. */
export async function poisonPrompt(context) {
  const learner = await trainingLearner(context);
  if (!learner) return false;
  const { line } = learner;
  const kills = [];
  let poisoned = null;
  let verdict = null;
  context.cluster.onLog = ({ msg, job, epoch, groups = [] }, service) => {
    if (job !== line.job || epoch !== line.epoch) return;
    if (msg === "Took a batch") {
      poisoned ??= { group: groups[0], by: line.step + 6 };
      if (groups.includes(poisoned.group)) kills.push(kill(service));
    }
    if (msg.startsWith("Setting ") && groups[0] === poisoned?.group)
      verdict = "aside";
  };
  await until(
    "a poisoned prompt to be set aside",
    () => verdict || learner.line !== line || line.step > poisoned?.by,
  );
  context.cluster.onLog = null;
  await Promise.all(kills);
  return verdict === "aside";
}

export const killEngine = (kind) => async (context) => {
  const service = await victim(context, kind);
  const engine = service && engineOf(service.pid);
  try {
    return !!engine && process.kill(engine, "SIGKILL");
  } catch {
    return false; // Its job had just ended.
  }
};

export const drain = (kind) => async (context) => {
  const service = await victim(context, kind);
  if (!service) return false;
  const code = await service.end("SIGTERM");
  if (code !== 0)
    context.cluster.problems.push(
      `${service.name} drained with exit code ${code}`,
    );
  return true;
};
