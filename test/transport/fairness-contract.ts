import { expect, it } from "vitest";
import { groupFor, LINE, member, rollouts } from "./messages.ts";
import { eventually, never } from "./waiting.ts";

const LARGE = { job: "large", epoch: 1 };
const SMALL = { job: "small", epoch: 1 };

export function fairnessContract(connect) {
  it("leaves each worker an equal part of a step", async () => {
    const nodes = [0, 1, 2, 3].map(connect);
    for (const [index, { roster }] of nodes.entries()) {
      await roster.join(member(`worker-${index}`));
      await roster.join(member(`grader-${index}`, "grader"));
    }
    await eventually(() => nodes[0].roster.members()).toHaveLength(8);
    await (await connect().queues.open(LINE)).push(rollouts(16));
    for (const { queues } of nodes) {
      expect((await queues.take(100, never)).rollouts).toHaveLength(4);
    }
  });

  it("has a batch to spare only while one waits for every worker", async () => {
    const { roster, queues } = connect();
    for (const id of ["a", "b"]) await roster.join(member(id));
    expect(await queues.takeSpare(2)).toBeNull();
    await (await queues.open(LINE)).push(rollouts(5));
    expect((await queues.takeSpare(2)).rollouts).toEqual(rollouts(2));
    expect(await queues.takeSpare(2)).toBeNull();
  });

  it("keeps no share for a worker that has left", async () => {
    const { roster, queues } = connect();
    await roster.join(member("staying"));
    await (await roster.join(member("leaving"))).leave();
    await (await queues.open(LINE)).push(rollouts(6));
    expect((await queues.take(100, never)).rollouts).toHaveLength(6);
  });

  it("lets neither a large line nor a busy small one starve the other", async () => {
    const large = await connect().queues.open(LARGE);
    const small = await connect().queues.open(SMALL);
    const { queues } = connect();
    const turns = rollouts(10, SMALL);
    await large.push(rollouts(200, LARGE));
    await queues.take(4, never);
    await small.push([turns.shift()]);

    const served = [];
    while (served.length < 12) {
      const batch = await queues.take(4, never);
      served.push(batch.rollouts.map(({ policy }) => policy.job).join());
      if (served.at(-1) === "small") await small.push([turns.shift()]);
    }
    const round = ["small", "large,large,large,large"];
    expect(served).toEqual(Array(6).fill(round).flat());
  });

  it("sends each outcome to its own learner", async () => {
    const channels = [];
    for (const line of [LARGE, SMALL]) {
      channels.push(await connect().queues.open(line));
      await channels.at(-1).push(rollouts(1, line));
    }
    const { queues } = connect();
    for (const _ of channels) {
      const batch = await queues.take(9, never);
      await batch.answer(groupFor(batch.rollouts[0], [1]));
    }
    expect(await channels[0].take(never)).toMatchObject([{ policy: LARGE }]);
    expect(await channels[1].take(never)).toMatchObject([{ policy: SMALL }]);
  });
}
