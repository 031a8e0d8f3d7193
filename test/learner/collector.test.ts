import { describe, expect, it } from "vitest";
import { range } from "../../lib/arrays.ts";
import { memoryTransport } from "../../lib/transport/memory.ts";
import { Collector } from "../../services/learner/collector.ts";
import { groupFor, POLICY, rollout } from "../transport/messages.ts";

/** A collector, and the worker's end of its queues. */
function setUp() {
  const transport = memoryTransport(null);
  const stop = new AbortController();
  const notices = [];
  const collector = new Collector({
    transport,
    signal: stop.signal,
    onEvent: (event) => event.type === "notice" && notices.push(event.message),
  });
  const answer = (...outcomes) => transport.groups(POLICY.job).push(outcomes);
  const step = async (name, rewardsOfGroups) => {
    const rollouts = rewardsOfGroups.map((_, i) => rollout(`${name}-${i}`));
    await answer(...rollouts.map((r, i) => groupFor(r, rewardsOfGroups[i])));
    return collector.collect(rollouts, "Sampling");
  };
  const issued = async () =>
    (await transport.rollouts.take(100, stop.signal)).messages;
  return { collector, stop, notices, answer, step, issued };
}

const [a, b] = [rollout("a"), rollout("b")];

describe("collecting groups", () => {
  it("returns them in the rollouts' order, each once, however they came", async () => {
    const { collector, answer, issued } = setUp();
    const groups = collector.collect([a, b], "Sampling");
    expect(await issued()).toEqual([a, b]);
    await answer(groupFor(b, [1, 0]), groupFor(b, [0, 0]));
    await answer(groupFor(a, [0, 1]));
    expect(await groups).toEqual([groupFor(a, [0, 1]), groupFor(b, [1, 0])]);
  });

  it("ignores a late copy of an id that was applied, and its failure", async () => {
    const { collector, answer } = setUp();
    await answer(groupFor(a, [1, 0]));
    await collector.collect([a], "Sampling");
    const failure = { type: "failure", id: "a", policy: POLICY, message: "" };
    await answer(groupFor(a, [1, 0]), failure, groupFor(b, [0, 1]));
    expect(await collector.collect([b], "Sampling")).toEqual([
      groupFor(b, [0, 1]),
    ]);
  });

  it("drops a group of another epoch", async () => {
    const { collector, answer } = setUp();
    const abandoned = rollout("a", { ...POLICY, epoch: POLICY.epoch - 1 });
    await answer(groupFor(abandoned, [1, 1]), groupFor(a, [0, 1]));
    expect(await collector.collect([a], "Sampling")).toEqual([
      groupFor(a, [0, 1]),
    ]);
  });

  it("issues a stale group's rollout again", async () => {
    const { collector, answer, issued } = setUp();
    const groups = collector.collect([a], "Sampling");
    await issued();
    const stale = rollout("a", { ...POLICY, version: POLICY.version - 1 });
    await answer(groupFor(stale, [1, 1]));
    expect(await issued()).toEqual([a]);
    await answer(groupFor(a, [0, 1]));
    expect(await groups).toEqual([groupFor(a, [0, 1])]);
  });

  it("passes a worker's failure on, with the row's place", async () => {
    const { collector, answer } = setUp();
    await answer({ type: "failure", id: "b", policy: POLICY, message: "Oh." });
    await expect(collector.collect([a, b], "Sampling")).rejects.toThrow(
      "The rollout of problems.jsonl, line 1 failed: Oh.",
    );
  });

  it("stops waiting when it is aborted", async () => {
    const { collector, stop } = setUp();
    const groups = collector.collect([a], "Sampling");
    stop.abort(new Error("enough"));
    await expect(groups).rejects.toThrow("enough");
  });
});

describe("a failing reward", () => {
  const failed = (replies) => range(replies).map(() => "It broke.");

  it("stops the job at once if it has never worked", async () => {
    await expect(setUp().step("one", [failed(2)])).rejects.toThrow(
      /failed on 2 replies in a row.*line 1: It broke/,
    );
  });

  it("is told of once, and borne, while it works now and then", async () => {
    const { step, notices } = setUp();
    await step("one", [[1, "It broke."], failed(64), [0, 1]]);
    await step("two", [failed(8), failed(8), failed(8)]);
    expect(notices).toEqual([expect.stringContaining("line 1: It broke.")]);
  });

  it("stops the job when it stops working", async () => {
    const { step } = setUp();
    await step("one", [[1, 0], failed(8), failed(8)]);
    await expect(step("two", [failed(8), failed(8)])).rejects.toThrow(
      "failed on 32 replies in a row",
    );
  });
});
