import { beforeEach, expect, it } from "vitest";
import type { Channel, Queues } from "../../lib/transport/transport.ts";
import { failureFor, groupFor, LINE, POLICY, rollout } from "./messages.ts";
import { idsOf, never, surveyOf, takeOutcomes } from "./waiting.ts";

export function queueContract(connect) {
  const [a, b, c, d] = ["a", "b", "c", "d"].map((id) => rollout(id));
  let channel: Channel;
  let worker: Queues;
  beforeEach(async () => {
    channel = await connect().queues.open(LINE);
    worker = connect().queues;
  });

  it("deliver in order, up to the limit", async () => {
    await channel.push([a, b]);
    await channel.push([]);
    await channel.push([c]);
    expect((await worker.take(2, never)).rollouts).toEqual([a, b]);
    expect((await worker.take(2, never)).rollouts).toEqual([c]);
  });

  it("give a lone worker the whole of a push that it waited for", async () => {
    const waiting = worker.take(10, never);
    expect(await worker.depths()).toMatchObject([{ waiting: 0 }]);
    await channel.push([a, b, c]);
    expect((await waiting).rollouts).toEqual([a, b, c]);
  });

  it("put reissues at the front, in their order", async () => {
    await channel.push([a]);
    await channel.push([{ ...b, issue: 2 }, c, { ...d, issue: 3 }]);
    expect(idsOf(await worker.take(9, never))).toEqual(["b", "d", "a", "c"]);
  });

  it("give each rollout to one of several workers", async () => {
    const takes = [0, 1, 2].map(() => connect().queues.take(1, never));
    await channel.push([a, b, c]);
    const ids = (await Promise.all(takes)).flatMap(idsOf);
    expect(ids.sort()).toEqual(["a", "b", "c"]);
  });

  it("hand out a suspect alone, and in its turn", async () => {
    const e = rollout("e");
    await channel.push([a, b, { ...c, alone: true }, { ...d, alone: true }, e]);
    for (const ids of [["a", "b"], ["c"], ["d"], ["e"]]) {
      expect(idsOf(await worker.take(9, never))).toEqual(ids);
    }
  });

  it("show where each unanswered rollout is", async () => {
    await channel.push([a, b, c]);
    const batch = await worker.take(2, never);
    await batch.answer(groupFor(a, [1]));
    expect(await surveyOf(channel)).toEqual({
      "b.1": "held",
      "c.1": "waiting",
    });
    expect(await worker.depths()).toEqual([
      { ...LINE, waiting: 1, held: 1, answered: 1 },
    ]);
  });

  it("deliver again, first, what was given back unanswered", async () => {
    await channel.push([a, b, c, d]);
    const batch = await worker.take(3, never);
    await batch.answer(failureFor(b, "No."));
    await batch.release();
    expect(idsOf(await worker.take(9, never))).toEqual(["a", "c", "d"]);
    // The first batch has no more say over them.
    await batch.release();
    expect(Object.values(await surveyOf(channel))).toEqual(
      Array(3).fill("held"),
    );
  });

  it("wake a waiting worker for what another gives back", async () => {
    await channel.push([a]);
    const batch = await worker.take(1, never);
    const waiting = connect().queues.take(1, never);
    await batch.release();
    expect((await waiting).rollouts).toEqual([a]);
  });

  it("keep one copy of a ticket, and take it again once it is answered", async () => {
    await channel.push([a]);
    await channel.push([a, { ...a, issue: 2 }]);
    const batch = await worker.take(9, never);
    expect(batch.rollouts).toEqual([{ ...a, issue: 2 }, a]);
    await batch.answer(groupFor(a, [1]));
    await channel.push([a]);
    expect(await surveyOf(channel)).toEqual({
      "a.1": "waiting",
      "a.2": "held",
    });
  });

  it("withdraw what waits, but not what a live worker holds", async () => {
    await channel.push([a, b, c]);
    await worker.take(1, never);
    await channel.withdraw(["a.1", "b.1", "c.2", "unknown.1"]);
    expect(await surveyOf(channel)).toEqual({
      "a.1": "held",
      "c.1": "waiting",
    });
  });

  it("lose nothing to a take that is aborted", async () => {
    const stop = new AbortController();
    const takes = [worker.take(1, stop.signal), channel.take(stop.signal)];
    stop.abort(new Error("enough"));
    await Promise.all(
      takes.map((take) => expect(take).rejects.toThrow("enough")),
    );

    await channel.push([a]);
    await expect(worker.take(1, stop.signal)).rejects.toThrow("enough");
    await (await worker.take(1, never)).answer(groupFor(a, [1]));
    await expect(channel.take(stop.signal)).rejects.toThrow("enough");
    expect(await channel.take(never)).toEqual([groupFor(a, [1])]);
  });

  it("carry text, ids and log-probs exactly, as they were when sent", async () => {
    const group = groupFor(a, [0.1, null, "It threw."]);
    group.replies[0].text = "答え 🎲 \u0000\ud83d";
    group.replies[0].ids = [151_935, 0];
    group.replies[0].logprobs = [Math.fround(-1e-7), -123.456];
    const sent = [structuredClone(group), failureFor(b, "No.", "outage")];
    const waiting = takeOutcomes(channel, 2);
    await channel.push([a, b]);
    const batch = await worker.take(2, never);
    await batch.answer(group);
    group.replies.pop();
    await batch.answer(sent[1]);
    expect(await waiting).toEqual(sent);
    expect(await worker.depths()).toMatchObject([{ held: 0, answered: 0 }]);
  });

  it.each(["12", "0:a:b", "wait", "a%3A b.1 答え"])(
    "take %j as a job's or a rollout's id",
    async (id) => {
      const line = { job: id, epoch: 1 };
      const odd = rollout(id, { ...line, version: 0 });
      const own = await connect().queues.open(line);
      await own.push([odd]);
      expect(await surveyOf(own)).toEqual({ [`${id}.1`]: "waiting" });
      expect(await worker.depths()).toContainEqual(
        expect.objectContaining(line),
      );
      await (await worker.take(1, never)).answer(groupFor(odd, [1]));
      expect(await own.take(never)).toEqual([groupFor(odd, [1])]);
      expect(await surveyOf(own)).toEqual({});
    },
  );

  it("drop a closed line, and what is sent to it later", async () => {
    await channel.push([a, b, c]);
    const batch = await worker.take(2, never);
    await channel.close();
    await channel.close();
    await batch.answer(groupFor(a, [1]));
    await batch.release();
    await channel.push([d]);
    expect(await worker.depths()).toEqual([]);
    expect(await surveyOf(channel)).toEqual({});
  });

  it("drop an earlier epoch, which can then do no harm", async () => {
    const line = { ...LINE, epoch: 10 };
    const fresh = rollout("a", { ...POLICY, ...line });
    await channel.push([a, b]);
    const old = await worker.take(1, never);
    const later = await connect().queues.open(line);
    await later.push([fresh]);

    await old.answer(groupFor(a, [1]));
    await channel.push([c]);
    await channel.withdraw(["a.1"]);
    expect(await surveyOf(channel)).toEqual({});
    await channel.close();
    await (await connect().queues.open({ ...LINE, epoch: 9 })).push([d]);

    expect(await worker.depths()).toEqual([
      { ...line, waiting: 1, held: 0, answered: 0 },
    ]);
    expect((await worker.take(9, never)).rollouts).toEqual([fresh]);
  });
}
