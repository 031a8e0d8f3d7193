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
import {
  describeGpu,
  faultOf,
  type Gpu,
  isAmong,
  listGpus,
} from "../../lib/setup/nvidia.ts";
import type { Service } from "../../lib/transport/transport.ts";
import { type ServeFlags, variableOf } from "./command.ts";
import { flagOf, type Settings } from "./settings.ts";
import { type Running, startServices } from "./start.ts";
import { type Child, endWithSupervisor, supervise } from "./supervisor.ts";

interface Role {
  service: Service;
  gpu: Gpu;
}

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

/** The first GPUs learn and the rest sample. If none is left, the last does both. */
export function rolesOf(
  { services, redisUrl }: Pick<Settings, "services" | "redisUrl">,
  { gpus: list = "", learners = 1, device }: ServeFlags,
): Role[] {
  if (services.length === 1) {
    refuse(
      'is for "cohort serve all". Give one service its GPU with CUDA_VISIBLE_DEVICES.',
    );
  }
  if (device === "cpu") refuse(`cannot go with ${flagOf("device")} cpu.`);
  if (redisUrl === null) {
    refuse(
      `starts several processes, which meet in Redis. Set ${flagOf("redisUrl")}.`,
    );
  }
  const gpus = gpusIn(list);
  if (learners > gpus.length) {
    refuse(`has fewer GPUs than the ${learners} of ${flagOf("learners")}.`);
  }
  const samplers = gpus.slice(Math.min(learners, gpus.length - 1));
  return [
    ...gpus
      .slice(0, learners)
      .map((gpu): Role => ({ service: "learner", gpu })),
    ...samplers.map((gpu): Role => ({ service: "rollout-worker", gpu })),
  ];
}

function gpusIn(list: string): Gpu[] {
  const all = listGpus();
  if (!Array.isArray(all)) refuse(`needs GPUs, but ${all.reason}. ${all.mend}`);
  const gpus = list.split(",").map((entry) => {
    const gpu = all.find(({ index, uuid }) =>
      [String(index), uuid].includes(entry.trim()),
    );
    if (!gpu) {
      refuse(
        `names "${entry}", but this machine has ${all.map(describeGpu).join(", ")}.`,
      );
    }
    const visible = process.env.CUDA_VISIBLE_DEVICES;
    if (!isAmong(gpu, visible)) {
      refuse(
        `names GPU ${gpu.index}, which is not in CUDA_VISIBLE_DEVICES ("${visible}"). Both take nvidia-smi's numbers.`,
      );
    }
    const fault = faultOf(gpu);
    if (fault)
      refuse(`names GPU ${gpu.index}, but ${fault.reason}. ${fault.mend}`);
    return gpu;
  });
  if (new Set(gpus).size < gpus.length) refuse("names a GPU twice.");
  return gpus;
}

function refuse(fault: string): never {
  throw new InputError(`${flagOf("gpus")} ${fault}`);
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
