/** What every transport must do. `open` makes an empty one around a grader. */

import { setTimeout as sleep } from "node:timers/promises";
import { beforeEach, describe, expect, it } from "vitest";
import { InputError } from "../../lib/errors.ts";
import type { Transport } from "../../lib/transport/transport.ts";
import { groupFor, POLICY, rollout } from "./messages.ts";

const never = new AbortController().signal;

const grader = {
  async check(rewards) {
    if (rewards.length === 0) throw new InputError("No rewards.");
  },
  grade: async ({ replies }) =>
    replies.map(({ text }) => ({
      reward: text.length || null,
      parts: { length: text.length || null },
      correct: text.length > 1,
    })),
};

const adapter = (value) => ({
  rank: 1,
  alpha: 2,
  targets: ["q"],
  layers: [Float32Array.of(value, -0, 1e-40)],
});

async function drain(queue) {
  const messages = [];
  for (;;) {
    const batch = await queue
      .take(100, AbortSignal.timeout(100))
      .catch(() => null);
    if (!batch) return messages;
    messages.push(...batch.messages);
    await batch.ack();
  }
}

export function transportContract(
  open: (grader: Transport["grader"]) => Transport | Promise<Transport>,
) {
  let transport: Transport;
  beforeEach(async () => {
    transport = await open(grader);
  });

  describe("queues", () => {
    const [a, b, c] = ["a", "b", "c"].map((id) => rollout(id));

    it("deliver in order, up to the limit", async () => {
      await transport.rollouts.push([a, b]);
      await transport.rollouts.push([c]);
      expect((await transport.rollouts.take(2, never)).messages).toEqual([
        a,
        b,
      ]);
      expect((await transport.rollouts.take(2, never)).messages).toEqual([c]);
    });

    it("give a waiting consumer the whole of a push", async () => {
      const waiting = transport.rollouts.take(10, never);
      await sleep(20);
      await transport.rollouts.push([a, b, c]);
      expect((await waiting).messages).toEqual([a, b, c]);
    });

    it("give each message to one of several consumers", async () => {
      const takes = [0, 1, 2].map(() => transport.rollouts.take(1, never));
      await transport.rollouts.push([a, b, c]);
      const batches = await Promise.all(takes);
      const ids = batches.flatMap(({ messages }) => messages.map((m) => m.id));
      expect(ids.sort()).toEqual(["a", "b", "c"]);
    });

    it("deliver again what was given back, but not what was acknowledged", async () => {
      await transport.rollouts.push([a, b]);
      const done = await transport.rollouts.take(1, never);
      const undone = await transport.rollouts.take(1, never);
      await done.ack();
      await done.release();
      await undone.release();
      expect(await drain(transport.rollouts)).toEqual([b]);
    });

    it("deliver an id again when it is pushed again", async () => {
      await transport.rollouts.push([a]);
      await drain(transport.rollouts);
      await transport.rollouts.push([a]);
      expect(await drain(transport.rollouts)).toEqual([a]);
    });

    it("lose nothing to a take that is aborted", async () => {
      const stop = new AbortController();
      const waiting = transport.rollouts.take(1, stop.signal);
      stop.abort(new Error("enough"));
      await expect(waiting).rejects.toThrow("enough");
      await transport.rollouts.push([a]);
      await expect(transport.rollouts.take(1, stop.signal)).rejects.toThrow();
      expect(await drain(transport.rollouts)).toEqual([a]);
    });

    it("keep each job's groups apart", async () => {
      await transport.groups("one").push([groupFor(a, [1, 0])]);
      expect(await drain(transport.groups("two"))).toEqual([]);
      expect(await drain(transport.groups("one"))).toHaveLength(1);
    });

    it("carry text and log-probs exactly, as they were when pushed", async () => {
      const group = groupFor(a, [0.1, null]);
      group.replies[0].text = "答え 🎲 \u0000\ud83d";
      group.replies[0].logprobs = [Math.fround(-1e-7), -123.456];
      const sent = structuredClone(group);
      await transport.groups("one").push([group]);
      group.replies.pop();
      expect(await drain(transport.groups("one"))).toEqual([sent]);
    });
  });

  describe("weights", () => {
    const next = { ...POLICY, version: POLICY.version + 1 };
    const otherJob = { ...POLICY, job: "other" };

    it("come back bit for bit, by job and version", async () => {
      await transport.weights.publish(POLICY, adapter(1));
      await transport.weights.publish(next, adapter(2));
      await transport.weights.publish(otherJob, null);
      expect(await transport.weights.fetch(POLICY)).toEqual(adapter(1));
      expect(await transport.weights.fetch(next)).toEqual(adapter(2));
      expect(await transport.weights.fetch(otherJob)).toBeNull();
    });

    it("are never made up for a policy that was not published", async () => {
      await transport.weights.publish(POLICY, adapter(1));
      for (const policy of [next, otherJob, { ...POLICY, epoch: 9 }]) {
        await expect(transport.weights.fetch(policy)).rejects.toThrow();
      }
    });

    it("are withdrawn only from their own job's past", async () => {
      const lostLine = { ...POLICY, epoch: POLICY.epoch - 1, version: 99 };
      for (const policy of [lostLine, POLICY, next, otherJob]) {
        await transport.weights.publish(policy, adapter(1));
      }
      await transport.weights.withdrawBefore(next);
      await expect(transport.weights.fetch(lostLine)).rejects.toThrow();
      await expect(transport.weights.fetch(POLICY)).rejects.toThrow();
      expect(await transport.weights.fetch(next)).toEqual(adapter(1));
      expect(await transport.weights.fetch(otherJob)).toEqual(adapter(1));
    });

    it("are refused from an epoch that has been overtaken", async () => {
      await transport.weights.publish({ ...POLICY, epoch: 9 }, adapter(1));
      await expect(transport.weights.publish(next, null)).rejects.toThrow(
        "another learner",
      );
    });
  });

  describe("the grader", () => {
    it("grades each reply, in order", async () => {
      const { row, rewards } = rollout("a");
      const replies = ["ab", ""].map((text) => ({ text, finished: true }));
      expect(await transport.grader.grade({ rewards, row, replies })).toEqual([
        { reward: 2, parts: { length: 2 }, correct: true },
        { reward: null, parts: { length: null }, correct: false },
      ]);
    });

    it("reports bad input as bad input", async () => {
      await expect(transport.grader.check([])).rejects.toThrow(InputError);
    });
  });
}
