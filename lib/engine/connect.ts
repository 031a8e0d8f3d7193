/** The `Engine` interface over calls to a `Host`, wherever that runs. */

import type { AdamWSettings, Engine, Trainer } from "./engine.ts";
import type { Host } from "./host.ts";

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
    unloadAdapter: (name) => call("unloadAdapter", name),
    release: (adapter, sessions) => call("release", adapter, sessions),
    sample: (adapter, requests) => call("sample", adapter, requests),
    score: (adapter, sequences, temperature) =>
      call("score", adapter, sequences, temperature),
    startTraining: async (adapter, optimizer) =>
      trainer(call, await call("startTraining", adapter, optimizer)),
  };
}

function trainer(call: HostCall, id: number): Trainer {
  return {
    async backward(sequences, temperature, lossGradient): Promise<void> {
      let batch = await call("beginBackward", id, sequences, temperature);
      while (!batch.done) {
        let gradients: ArrayLike<number>[] | null = null;
        try {
          gradients = batch.value.map(({ scores, index }) => {
            const given = lossGradient(scores, index);
            return "logprobs" in given ? given.logprobs : given;
          });
        } finally {
          batch = await call("continueBackward", id, gradients);
        }
      }
    },
    gradient: () => call("gradient", id),
    score: (_, sequences, temperature) =>
      call("score", null, sequences, temperature),
    update: (settings) => call("update", id, settings as AdamWSettings),
    refreshReference: () => Promise.reject(new Error("Not built yet.")),
    beginStage: () => Promise.reject(new Error("Not built yet.")),
    adapter: () => call("adapter", id),
    optimizerState: () => call("optimizerState", id),
    close: () => call("endTraining", id),
  };
}
