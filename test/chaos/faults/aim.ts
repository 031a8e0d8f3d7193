/** Finding a victim, and catching it at the right moment. Null means a miss. */

import fs from "node:fs";
import { join } from "node:path";
import { isStopped } from "../processes.ts";
import { until, within } from "../waiting.ts";

export const AIM_MS = 15_000;

/** One that has saved in this epoch: a job that only ever kills learners fails. */
export function trainingLearner({ cluster, pick }) {
  return within(AIM_MS, () =>
    pick(cluster.up("learner").filter(({ line }) => line?.saved != null)),
  );
}

export function victim(context, kind) {
  const { cluster, pick } = context;
  if (kind === "learner") return trainingLearner(context);
  return within(AIM_MS, () => pick(cluster.up(kind)));
}

/** A learner that has stopped itself `calls` file-system calls after `moment`. */
export async function trapped({ cluster }, moment, calls = 0, provoke = null) {
  const trap = join(cluster.control, "trap");
  fs.writeFileSync(`${trap}.draft`, JSON.stringify({ moment, calls }));
  fs.renameSync(`${trap}.draft`, trap);
  await provoke?.();
  await within(AIM_MS, () => !fs.existsSync(trap));
  fs.rmSync(trap, { force: true });
  const mark = ({ pid }) => join(cluster.control, `sprung-${pid}`);
  const learner = cluster.services.find((one) => fs.existsSync(mark(one)));
  if (!learner) return null;
  fs.rmSync(mark(learner));
  await until(`${learner.name} to stop`, () => isStopped(learner.pid));
  return learner;
}

/** Checks that its checkpoint is begun and not yet in place. */
export async function trappedInCheckpoint(context) {
  const learner = await trapped(context, "checkpoint", context.between(0, 45));
  if (!learner) return null;
  const { job, epoch } = await until("its log", () => learner.line);
  const epochs = join(context.cluster.store, "jobs", job, "run/epochs");
  const draft = new RegExp(`^${epoch}\\.work-.*/adapter_model`);
  const names = fs.readdirSync(epochs, { recursive: true });
  if (names.some((name) => draft.test(name))) return learner;
  process.kill(learner.pid, "SIGCONT");
  return null;
}

/** A learner, and a connection of its that is stalled half way through a frame. */
export async function stalledTransfer(context) {
  const learner = await trainingLearner(context);
  const proxy = learner?.grpcProxy;
  if (!proxy) return null;
  let stalled = null;
  proxy.onTransfer = (link) => {
    proxy.onTransfer = null;
    stalled = { learner, link };
  };
  await within(AIM_MS, () => stalled || !learner.line);
  proxy.onTransfer = null;
  return stalled;
}
