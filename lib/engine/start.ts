/** Starts an engine in its own process, setting the runtime up if need be. */

import { readArchitecture } from "../model/config.ts";
import { ensureRuntime } from "../setup/runtime.ts";
import { connect, type HostCall } from "./connect.ts";
import type { Engine, EngineOptions, EngineUsage } from "./engine.ts";
import { choosePlan, thisMachine } from "./plan.ts";
import { type Launch, spawnEngine } from "./process.ts";

export async function startEngine(options: EngineOptions): Promise<Engine> {
  const { folder, precision, quantize = null, onProgress } = options;
  const machine = thisMachine(options.plan?.device ?? options.device);
  const plan = choosePlan(readArchitecture(folder), options, machine);
  const runtime = await ensureRuntime({ ...plan, onProgress });
  onProgress?.({ task: "Loading the model" });
  const { call, close } = spawnEngine({
    ...plan,
    precision,
    runtime,
    gpu: machine.gpu,
  });
  try {
    await call("load", {
      runtime,
      folder,
      precision,
      quantize,
      plan,
    } satisfies Launch);
  } catch (error) {
    await close();
    throw error;
  }
  const usage = (): Promise<EngineUsage> =>
    call("usage") as Promise<EngineUsage>;
  return connect(call as HostCall, { plan, usage, close });
}
