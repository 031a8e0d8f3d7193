/** Which of `--gpus` learn, and which sample. */

import { InputError } from "../../lib/errors.ts";
import {
  describeGpu,
  faultOf,
  type Gpu,
  isAmong,
  listGpus,
} from "../../lib/setup/nvidia.ts";
import type { Service } from "../../lib/transport/transport.ts";
import type { ServeFlags } from "./command.ts";
import { flagOf, type Settings } from "./settings.ts";

export interface Role {
  service: Service;
  gpu: Gpu;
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
