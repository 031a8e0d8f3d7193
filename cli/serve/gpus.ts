/**
 * Where `cohort serve` does its tensor work. With `--gpus`, this process is the API
 * and the grader, and each GPU gets a learner or a worker as a process of its own.
 */

import { setMaxListeners } from "node:events";
import type { Logger } from "pino";
import { at } from "../../lib/arrays.ts";
import { chooseDevice } from "../../lib/engine/device.ts";
import { thisMachine } from "../../lib/engine/plan.ts";
import { InputError } from "../../lib/errors.ts";
import { nodeArguments } from "../../lib/package.ts";
import { type ServeFlags, variableOf } from "./command.ts";
import { type Role, rolesOf } from "./gpu-roles.ts";
import { flagOf, type Settings } from "./settings.ts";
import { type Running, startServices } from "./start.ts";
import { type Child, endWithSupervisor, supervise } from "./supervisor.ts";

/** For each of a learner and a worker that have one GPU. */
const HALF = "0.5";
const RESTART_MS = 1000;
/** Beyond `--drain-seconds`, for a learner to write its checkpoint. */
const SAVING_MS = 600_000;

export async function startOnDevices(
  settings: Settings,
  flags: ServeFlags,
  log: Logger,
  signal: AbortSignal,
): Promise<Running> {
  if (flags.gpus !== undefined)
    return startOnGpus(settings, flags, log, signal);
  if (flags.learners !== undefined) {
    throw new InputError(`${flagOf("learners")} needs ${flagOf("gpus")}.`);
  }
  endWithSupervisor();
  const { services } = settings;
  if (services.includes("learner") || services.includes("rollout-worker")) {
    const { gpu, notice } = chooseDevice(flags.device);
    // What `auto` means from now on, so a GPU that fails later is an error.
    process.env.COHORT_DEVICE = gpu ? "gpu" : "cpu";
    if (services.length > 1) process.env.COHORT_GPU_SHARE ||= HALF;
    if (notice) log.info(notice);
  }
  return startServices(settings, log, signal);
}

async function startOnGpus(
  settings: Settings,
  flags: ServeFlags,
  log: Logger,
  signal: AbortSignal,
): Promise<Running> {
  const roles = rolesOf(settings, flags);
  // The children's last groups still need the grader, so it outlasts them.
  const [own, failure] = [new AbortController(), new AbortController()];
  const services = ["api", "grader"] as const;
  const running = await startServices(
    { ...settings, services },
    log,
    own.signal,
  );
  const stop = AbortSignal.any([signal, failure.signal]);
  setMaxListeners(0, stop);
  const drainMs = 1000 * settings.drainSeconds + SAVING_MS;
  const children = roles.map((_, index) =>
    supervise(
      childOf(roles, index, settings, flags),
      { restartMs: RESTART_MS, drainMs },
      log,
      stop,
    ),
  );
  async function close(): Promise<void> {
    failure.abort();
    await Promise.allSettled(children);
    own.abort();
    await running.close();
  }
  const failed = Promise.all([running.failed, ...children]).catch(
    async (error) => {
      await close().catch(() => {});
      throw error;
    },
  );
  return { addresses: running.addresses, failed, close };
}

/** Its settings go as variables, which keep secrets out of the process list. */
function childOf(
  roles: Role[],
  index: number,
  { port, grpcPort, threads }: Settings,
  flags: ServeFlags,
): Child {
  const { service, gpu } = at(roles, index);
  const shared = roles.filter((role) => role.gpu === gpu).length > 1;
  const after = (first: number): number => first && first + 1 + index;
  const own = {
    ...flags,
    gpus: "",
    learners: "",
    device: "gpu",
    port: after(port),
    grpcPort: after(grpcPort),
    threads: threads ?? Math.ceil(thisMachine("cpu").cores / roles.length),
  };
  const variables = Object.entries(own).map(([key, value]) => [
    variableOf(key),
    String(value),
  ]);
  return {
    name: `${service} on GPU ${gpu.index}`,
    arguments: [...nodeArguments("cli/main"), "serve", service],
    env: {
      ...(shared && { COHORT_GPU_SHARE: HALF }),
      ...process.env,
      ...Object.fromEntries(variables),
      CUDA_VISIBLE_DEVICES: gpu.uuid,
    },
  };
}
