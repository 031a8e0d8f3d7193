import { expect, it, onTestFinished } from "vitest";
import { MemoryWeights } from "../../lib/transport/weights.ts";
import { Engines } from "../../services/rollout-worker/engines.ts";
import { network, serve } from "../grpc/network.ts";
import { FLOAT32_TOLERANCE, relativeError } from "../oracle/compare.ts";
import { readReference, readValues } from "../oracle/reference.ts";
import { byLength } from "../transport/grader-contract.ts";
import { rollout } from "../transport/messages.ts";
import { LINE, model, version } from "../transport/weights-contract.ts";
import { openChannel, startWorker } from "./harness.ts";

it("quantises the base that it is sent, and decodes as bitsandbytes' weights do", async () => {
  const { adapter, promptIds } = readReference("llama");
  const { greedy } = readValues("nf4/reference.json").llama;
  const net = network();
  const weights = new MemoryWeights();
  const { address } = await serve({ weights, grader: { grade: byLength } });
  await weights.begin(LINE, model("llama"));
  await weights.publish(version(0), adapter);
  await net.join("grader", address);
  await net.join("learner", address, LINE);
  const { ask } = await openChannel(net.queues, LINE);
  const models = new Engines({ threads: 1 });
  onTestFinished(() => models.close());
  startWorker({
    queues: net.queues,
    weights: net.weights(),
    grader: net.grader(),
    models,
  });

  const request = { promptIds, temperature: 0, maxTokens: greedy.ids.length };
  const [{ replies }] = await ask({
    ...rollout("a", version(0), request),
    quantize: "nf4",
  });
  expect(replies[0].ids).toEqual(greedy.ids);
  expect(relativeError(replies[0].logprobs, greedy.logprobs)).toBeLessThan(
    FLOAT32_TOLERANCE,
  );
});
