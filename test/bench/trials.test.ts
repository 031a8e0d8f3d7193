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
  return tuneTrl(runStep, 32, () => {});
}

test.each<TrlSettings>([
  { precision: "float32", microBatch: 1, checkpointing: false },
  { precision: "bf16 weights", microBatch: 8, checkpointing: true },
  { precision: "bf16 autocast", microBatch: 32, checkpointing: false },
])("trials find the fastest settings when they are %o", async (best) => {
  const { fastest } = await tune(
    ({ precision, microBatch, checkpointing }) =>
      20 +
      (precision === best.precision ? 0 : 20) +
      Math.abs(Math.log2(microBatch / best.microBatch)) +
      (checkpointing === best.checkpointing ? 0 : 1),
  );
  expect(fastest).toEqual(best);
});

test("a precision that starts just behind can still win", async () => {
  const { fastest } = await tune(({ precision, microBatch }) => {
    if (precision !== "float32") return 20;
    return microBatch === 4 ? 15 : 22;
  });
  expect(fastest).toMatchObject({ precision: "float32", microBatch: 4 });
});
