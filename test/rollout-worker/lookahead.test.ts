import { expect, onTestFinished, test, vi } from "vitest";
import { memoryCoordination } from "../../lib/transport/memory.ts";
import { MemoryWeights } from "../../lib/transport/weights.ts";
import { Lookahead } from "../../services/rollout-worker/lookahead.ts";
import { LINE, member, rollouts } from "../transport/messages.ts";
import { never } from "./harness.ts";

const at = (version) => ({ ...LINE, version });
const adapter = (value) => ({
  rank: 1,
  alpha: 1,
  targets: ["q"],
  layers: [Float32Array.of(value)],
});

/** A worker that has taken one batch, so that it knows its batches to be short. */
async function working(waiting, { workers = 1, shortMs = 60_000 } = {}) {
  const { queues, roster } = memoryCoordination();
  for (let i = 0; i < workers; i++) await roster.join(member(`worker-${i}`));
  const weights = new MemoryWeights();
  await weights.begin(LINE, { name: "model", revision: null, folder: "model" });
  await weights.publish(at(0), adapter(0));
  await (await queues.open(LINE)).push(waiting);
  const worker = new Lookahead({ queues, weights }, shortMs);
  onTestFinished(() => worker.close());
  const take = async () => (await worker.take(1, never)).rollouts[0].id;
  const held = async () => (await queues.depths())[0].held;
  await take();
  await worker.fetch(at(0));
  return { worker, weights, take, held };
}

test("the next batch and its adapter are there before they are asked for", async () => {
  const { worker, weights, take, held } = await working(rollouts(9));
  await weights.publish(at(1), adapter(1));
  const fetch = vi.spyOn(weights, "fetch");
  expect(await take()).toBe("r1");
  await vi.waitFor(() =>
    expect(fetch.mock.settledResults).toMatchObject([{ type: "fulfilled" }]),
  );
  expect(await held()).toBe(3);

  expect(await take()).toBe("r2");
  expect(await worker.newest(at(0))).toEqual(at(1));
  expect(await worker.fetch(at(1))).toEqual(adapter(1));
  expect(fetch).toHaveBeenCalledTimes(1);

  await weights.publish(at(2), adapter(2));
  expect(await worker.newest(at(2))).toEqual(at(2));
});

test("nothing is taken ahead that another worker could start on", async () => {
  const { take, held } = await working(rollouts(5), { workers: 4 });
  await take();
  expect(await held()).toBe(2);
});

test.each([1, 2])(
  "a suspect in place %i is never held beside a later batch",
  async (place) => {
    const waiting = rollouts(9).map((one, i) => ({
      ...one,
      alone: i === place,
    }));
    const { worker, take, held } = await working(waiting);
    await take();
    await vi.waitFor(async () => expect(await held()).toBe(2));
    expect(await take()).toBe("r2");
    await worker.close();
  },
);

test("what was taken ahead goes back when the batch in hand runs long, or at the end", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const { worker, take, held } = await working(rollouts(9), { shortMs: 1000 });
  await take();
  expect(await held()).toBe(3);
  await vi.advanceTimersByTimeAsync(1000);
  expect(await held()).toBe(2);

  expect(await take()).toBe("r2");
  expect(await held()).toBe(3);
  await take();
  expect(await held()).toBe(5);
  await worker.close();
  expect(await held()).toBe(4);
});
