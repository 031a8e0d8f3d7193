import { expect, onTestFinished, test } from "vitest";
import type { Precision } from "../../lib/engine/engine.ts";
import { startEngine } from "../../lib/engine/start.ts";
import { locateModel } from "../../lib/model/locate.ts";
import { TESTED_KERNELS } from "../engine/kernels.ts";
import { absoluteErrors, FLOAT32_TOLERANCE, relativeError } from "./compare.ts";
import { readValues, replySequence, SMOLLM2 } from "./reference.ts";

const { replies } = readValues<{
  replies: Record<"promptIds" | "ids" | "float32" | "bf16", number[]>[];
}>("smollm2.json");
const float32 = replies.flatMap((reply) => reply.float32);

async function scoreReplies(precision: Precision) {
  const { folder } = await locateModel(SMOLLM2.name, SMOLLM2);
  const engine = await startEngine({
    folder,
    precision,
    longestSequence: 128,
    plan: { kernels: TESTED_KERNELS[0] },
  });
  onTestFinished(() => engine.close());
  const sequences = replies.map(({ promptIds, ids }) =>
    replySequence(promptIds, ids),
  );
  const scores = await engine.score(null, sequences, 1);
  return scores.flatMap(({ logprobs }) => [...logprobs]);
}

test("SmolLM2 in float32 gives transformers' log-probs", async () => {
  const error = relativeError(await scoreReplies("float32"), float32);
  expect(error).toBeLessThan(FLOAT32_TOLERANCE);
});

test("SmolLM2 in bf16 is as close to float32 as transformers' bf16 is", async ({
  annotate,
}) => {
  const ours = absoluteErrors(await scoreReplies("bf16"), float32);
  const bf16 = replies.flatMap((reply) => reply.bf16);
  const theirs = absoluteErrors(bf16, float32);
  await annotate(JSON.stringify({ tokens: float32.length, ours, theirs }));
  expect(ours.mean).toBeLessThanOrEqual(theirs.mean);
  expect(ours.largest).toBeLessThanOrEqual(theirs.largest);
});
