/** The `Engine` interface over calls to a `Host`, wherever that runs. */

import { range } from "../arrays.ts";
import type { Adapter } from "../model/adapter.ts";
import type { Engine, TokenGradients, Trainer } from "./engine.ts";
import type { Host, TrainingMethod } from "./host.ts";
import type { Training } from "./training.ts";

export type HostCall = <Method extends keyof Host>(
  method: Method,
  ...parameters: Parameters<Host[Method]>
) => Promise<Awaited<ReturnType<Host[Method]>>>;

export function connect(
  call: HostCall,
  own: Pick<Engine, "plan" | "usage" | "close">,
): Engine {
  return {
    ...own,
    loadAdapter: (name, adapter) => call("loadAdapter", name, adapter),
    loadWeights: (name, from) => call("loadWeights", name, from),
    unloadAdapter: (name) => call("unloadAdapter", name),
    release: (adapter, sessions) => call("release", adapter, sessions),
    sample: (adapter, requests) => call("sample", adapter, requests),
    score: (adapter, sequences, temperature) =>
      call("score", adapter, sequences, temperature),
    startTraining: async (start, options = {}) =>
      trainer(call, await call("startTraining", start, options)),
  };
}

function trainer(call: HostCall, id: number): Trainer {
  const own = <Method extends TrainingMethod>(
    method: Method,
    ...parameters: Parameters<Training[Method]>
  ) =>
    call("callTraining", id, method, parameters) as Promise<
      Awaited<ReturnType<Training[Method]>>
    >;
  return {
    async backward(
      sequences,
      temperature,
      lossGradient,
      options = {},
    ): Promise<number> {
      let batch = await call(
        "beginBackward",
        id,
        sequences,
        temperature,
        options,
      );
      let microBatches = 0;
      for (; !batch.done; microBatches++) {
        let gradients: TokenGradients[] | null = null;
        try {
          gradients = batch.value.map(({ scores, index }) =>
            lossGradient(scores, index),
          );
        } finally {
          batch = await call("continueBackward", id, gradients);
        }
      }
      return microBatches;
    },
    score: (which, sequences, temperature, options = {}) =>
      own("score", which, sequences, temperature, options),
    gradient: () => own("gradient"),
    update: (settings, rateShare = 1) => own("update", settings, rateShare),
    refreshReference: (mix) => own("refreshReference", mix),
    beginStage: () => own("beginStage"),
    async adapter(): Promise<Adapter> {
      const { layers: count, ...shape } = await own("adapter");
      // One message would be copied whole, twice in each process.
      const layers = range(count).map((layer) => own("values", layer));
      return { ...shape, layers: await Promise.all(layers) };
    },
    share: (name) => call("share", id, name),
    saveWeights: (folder, precision) => own("saveWeights", folder, precision),
    saveState: (folder) => own("saveState", folder),
    close: () => call("endTraining", id),
  };
}
