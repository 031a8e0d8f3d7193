import { describe, expect, it } from "vitest";
import { MemoryWeights } from "../../lib/transport/weights.ts";
import { graderContract } from "./grader-contract.ts";
import {
  adapter,
  LINE,
  model,
  version,
  weightsContract,
} from "./weights-contract.ts";

describe("weights in memory", () => {
  weightsContract((source) => ({ source, hasty: source, hold() {} }));

  it("are the published arrays themselves", async () => {
    const weights = new MemoryWeights();
    const published = adapter(1);
    await weights.begin(LINE, model("llama"));
    await weights.publish(version(0), published);
    expect(await weights.fetch(version(0))).toBe(published);
  });

  it("tell a slow watcher only the newest version, until the line ends", async () => {
    const weights = new MemoryWeights();
    await weights.begin(LINE, model("llama"));
    const watch = weights.watch(LINE, new AbortController().signal);
    expect((await watch.next()).value).toBeNull();
    for (const number of [0, 1, 2])
      await weights.publish(version(number), null);
    expect((await watch.next()).value).toBe(2);
    const next = watch.next();
    await weights.end(LINE);
    expect((await next).done).toBe(true);
  });
});

describe("a grader in the same process", () => graderContract((own) => own));
