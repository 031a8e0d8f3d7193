import { describe, expect, it, vi } from "vitest";
import { range } from "../../lib/arrays.ts";
import { OutageError } from "../../lib/errors.ts";
import { groupFor, POLICY } from "../transport/messages.ts";
import { collecting, failureOf, order } from "./harness.ts";

const rewardsOf = (settled) =>
  settled.map(({ group }) => group?.replies.map(({ grade }) => grade.reward));

describe("collecting groups", () => {
  it("hands them over in the order asked for, each once, however they came", async () => {
    const { take, collect } = await collecting();
    const settled = collect(["a", "b"]);
    const { rollouts, answer } = await take();
    const [a, b] = rollouts;
    await answer(groupFor(b, [1, 0]));
    await answer(groupFor(b, [0, 0]));
    await answer(groupFor(a, [0, 1]));
    expect(rewardsOf(await settled)).toEqual([
      [0, 1],
      [1, 0],
    ]);
  });

  it("ignores a late copy of an id that was applied, and its failure", async () => {
    const { take, work, collect, notices } = await collecting();
    const first = collect(["a"]);
    const { rollouts, answer } = await take();
    await answer(groupFor(rollouts[0], [1, 1]));
    await first;
    await answer(groupFor(rollouts[0], [1, 1]));
    await answer(failureOf(rollouts[0], "Oh."));
    work();
    expect(rewardsOf(await collect(["b"]))).toEqual([[1, 0]]);
    expect(notices).toEqual([]);
  });

  it("drops a group of another epoch", async () => {
    const { work, collect } = await collecting();
    const policy = { ...POLICY, epoch: POLICY.epoch - 1 };
    work((one) =>
      one.issue === 1
        ? { ...groupFor(one, [1, 1]), policy }
        : groupFor(one, [0, 1]),
    );
    expect(rewardsOf(await collect(["a"]))).toEqual([[0, 1]]);
  });

  it.each([
    [2, 1],
    [3, 2],
  ])(
    "with a limit of 2, a group %i versions old takes %i issues",
    async (age, issues) => {
      const { collector, policy, work } = await collecting();
      work();
      collector.request([order("a")]);
      policy.version += age;
      const settled = await collector.next(2);
      expect(settled.issues).toBe(issues);
      expect(policy.version - settled.group.policy.version).toBeLessThan(3);
    },
  );

  it("stops waiting when it is aborted", async () => {
    const { collect, stop } = await collecting();
    const settled = collect(["a"]);
    stop.abort(new Error("enough"));
    await expect(settled).rejects.toThrow("enough");
  });
});

describe("a rollout that does not come back", () => {
  it("is named, issued again by its deadline and counted once", async () => {
    const { take, work, collect, collector, notices } = await collecting({
      timeoutSeconds: 0.05,
    });
    const settled = collect(["a", "b"]);
    const silent = await take(1);
    work();
    expect((await settled).map(({ issues }) => issues)).toEqual([2, 1]);
    expect(notices).toEqual([
      {
        type: "notice",
        groups: ["a"],
        message:
          "Issuing a (rows.jsonl, row a) again: Its worker has not answered in 0.1 s.",
      },
    ]);
    await silent.answer(groupFor(silent.rollouts[0], [5, 5]));
    expect(rewardsOf(await collect(["c"]))).toEqual([[1, 0]]);
    expect(collector.outstanding).toBe(0);
  });

  it("is not issued again while it waits for a worker", async () => {
    const { queues, channel, collect, work } = await collecting({
      timeoutSeconds: 0.001,
    });
    const survey = vi.spyOn(channel, "survey");
    const settled = collect(["a", "b"]);
    await vi.waitUntil(() => survey.mock.calls.length > 10, 20_000);
    expect(await queues.depths()).toMatchObject([{ waiting: 2 }]);
    work();
    expect((await settled).map(({ issues }) => issues)).toEqual([1, 1]);
  });

  it("is not blamed for a queue that loses it, however often", async () => {
    const { channel, collect, work } = await collecting({ maxTries: 2 });
    const push = channel.push.bind(channel);
    channel.push = (rollouts) =>
      push(rollouts.filter(({ issue }) => issue > 5));
    const seen = work();
    expect(await collect(["a"])).toMatchObject([{ issues: 6, error: null }]);
    expect(seen).toMatchObject([{ alone: false }]);
  });

  it("is not blamed for an outage, which is told once", async () => {
    const { collect, work, notices } = await collecting({ maxTries: 2 });
    work((one) =>
      one.issue < 5
        ? failureOf(one, "No grader.", "outage")
        : groupFor(one, [1, 0]),
    );
    expect(await collect(["a"])).toMatchObject([{ issues: 5, error: null }]);
    expect(notices.map(({ message }) => message)).toEqual([
      "Issuing a (rows.jsonl, row a) again: No grader.",
    ]);
  });

  it("stops the wait when outages go on for too long", async () => {
    const { collect, work } = await collecting({ outageMs: 30 });
    work((one) => failureOf(one, "No grader.", "outage"));
    await expect(collect(["a"])).rejects.toEqual(new OutageError("No grader."));
  });

  it("is set aside when every worker that takes it dies", async () => {
    const { channel, collect } = await collecting();
    const survey = channel.survey.bind(channel);
    channel.survey = async () =>
      new Map([...(await survey()).keys()].map((name) => [name, "abandoned"]));
    expect(await collect(["a"])).toMatchObject([
      { issues: 4, group: null, error: "Its worker died or fell silent." },
    ]);
    await vi.waitUntil(async () => (await survey()).size === 0, 20_000);
  });
});

describe("a prompt that brings its whole batch down", () => {
  const poisoned = (one, batch) =>
    batch.some(({ id }) => id === "bad")
      ? failureOf(one, "Boom.")
      : groupFor(one, [1, 0]);

  it.each([2, 3, 4, 7])(
    "is the only one set aside, with %i tries",
    async (maxTries) => {
      const { collect, work, notices } = await collecting({ maxTries });
      work(poisoned);
      const settled = await collect(["a", "bad", "c"]);
      expect(settled.map(({ error }) => error)).toEqual([null, "Boom.", null]);
      expect(settled[1].issues).toBe(maxTries);
      expect(notices.at(-1).message).toBe(
        `Setting rows.jsonl, row bad aside, after ${maxTries} tries: Boom.`,
      );
    },
  );
});

describe("a failing reward", () => {
  const failed = (replies) => range(replies).map(() => "It broke.");

  async function stepping() {
    const { collect, work, notices } = await collecting();
    const scores = [];
    work((one) => groupFor(one, scores[Number(one.id)]));
    const step = (ofGroups) =>
      collect(ofGroups.map((rewards) => String(scores.push(rewards) - 1)));
    return { step, notices };
  }

  it("stops the job at once if it has never worked", async () => {
    const { step } = await stepping();
    await expect(step([failed(2)])).rejects.toThrow(
      /failed on 2 replies in a row.*row 0: It broke/,
    );
  });

  it("is told of once, and borne, while it works now and then", async () => {
    const { step, notices } = await stepping();
    await step([[1, "It broke."], failed(64), [0, 1]]);
    await step([failed(8), failed(8), failed(8)]);
    expect(notices).toMatchObject([
      { message: expect.stringContaining("row 0: It broke.") },
    ]);
  });

  it("stops the job when it stops working", async () => {
    const { step } = await stepping();
    await step([[1, 0], failed(8), failed(8)]);
    await expect(step([failed(8), failed(8)])).rejects.toThrow(
      "failed on 32 replies in a row",
    );
  });
});
