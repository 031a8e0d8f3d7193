import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { Slots } from "../lib/slots.ts";

test("work enters in order, and fills the slots without passing them", async () => {
  const slots = new Slots(4);
  const entered = [];
  let [used, most] = [0, 0];
  const hold = (count, index) =>
    slots.use(async () => {
      entered.push(index);
      used += count;
      most = Math.max(most, used);
      await setImmediate();
      used -= count;
    }, count);
  // The third would fit beside the first, but must not pass the second.
  await Promise.all([3, 3, 1, 4, 2, 2].map(hold));
  expect({ entered, most }).toEqual({ entered: [0, 1, 2, 3, 4, 5], most: 4 });
});

test("work that fails gives its slots back", async () => {
  const slots = new Slots(2);
  const failing = slots.use(() => Promise.reject(new Error("failed")), 2);
  const next = slots.use(async () => "done", 2);
  await expect(failing).rejects.toThrow("failed");
  expect(await next).toBe("done");
});
