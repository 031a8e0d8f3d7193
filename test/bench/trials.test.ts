import { expect, test } from "vitest";
import { OverLimitError } from "../../bench/process.ts";
import { type RunStep, tuneTrl } from "../../bench/training/trials.ts";
import type { TrlSettings } from "../../bench/training/trl.ts";

/** Tunes a stand-in that samples in 10 s, and updates in `updateSeconds`. */
function tune(updateSeconds: (settings: TrlSettings) => number) {
  const runStep: RunStep = async (settings, { seconds: limit }, replay) => {
    const sampleSeconds = replay ? 0 : 10;
    const seconds = sampleSeconds + updateSeconds(settings);
    const usage = {
      wallSeconds: seconds,
      peakMemoryBytes: 1,
      otherCpuShare: 0,
    };
    if (seconds > (limit ?? Infinity)) throw new OverLimitError("time", usage);
    const step = { seconds, sampleSeconds, promptIds: [[1]], replyIds: [[2]] };
    return { ...usage, steps: [step] };
  };
  return tuneTrl(runStep, { replies: 32, sequenceTokens: 100 }, () => {});
}

test.each<TrlSettings>([
  { precision: "float32", microBatch: 1 },
  { precision: "bf16 weights", microBatch: 8 },
  { precision: "bf16 autocast", microBatch: 32 },
])("trials find the fastest settings when they are %o", async (best) => {
  const { fastest } = await tune(
    ({ precision, microBatch }) =>
      20 +
      (precision === best.precision ? 0 : 20) +
      Math.abs(Math.log2(microBatch / best.microBatch)),
  );
  expect(fastest).toEqual(best);
});

test("a precision that starts just behind can still win", async () => {
  const { fastest } = await tune(({ precision, microBatch }) => {
    if (precision !== "float32") return 20;
    return microBatch === 2 ? 15 : 22;
  });
  expect(fastest).toMatchObject({ precision: "float32", microBatch: 2 });
});
