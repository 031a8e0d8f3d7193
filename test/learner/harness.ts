/** A collector on the in-memory queues, with the test as its workers. */

import { onTestFinished } from "vitest";
import { memoryCoordination } from "../../lib/transport/memory.ts";
import { Collector } from "../../services/learner/collector.ts";
import { groupFor, POLICY, rollout } from "../transport/messages.ts";

export function order(name) {
  const { id, precision, request, row, rewards } = rollout(name);
  const place = `rows.jsonl, row ${name}`;
  return { id, precision, request, row: { ...row, place }, rewards };
}

export function failureOf({ id, issue, policy }, message, cause = "rollout") {
  return { type: "failure", id, issue, policy, cause, message };
}

export async function collecting(patience = {}) {
  const { queues } = memoryCoordination();
  const channel = await queues.open(POLICY);
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const policy = { ...POLICY };
  const notices = [];
  const collector = new Collector(
    {
      channel,
      patience: {
        maxTries: 4,
        timeoutSeconds: null,
        surveyMs: 5,
        outageMs: Infinity,
        ...patience,
      },
      policy: () => ({ ...policy }),
      onEvent: (event) => event.type === "notice" && notices.push(event),
    },
    stop.signal,
  );
  const take = (limit = 100) => queues.take(limit, stop.signal);

  /** Answers every rollout with what `answer` makes of it and its batch. */
  function work(answer = (one, _batch) => groupFor(one, [1, 0])) {
    const seen = [];
    (async () => {
      for (;;) {
        const batch = await take();
        seen.push(...batch.rollouts);
        for (const one of batch.rollouts) {
          await batch.answer(await answer(one, batch.rollouts));
        }
      }
    })().catch((error) => stop.abort(error));
    return seen;
  }

  async function collect(names, maxStaleness = 0) {
    collector.request(names.map(order));
    const settled = [];
    for (const _ of names) settled.push(await collector.next(maxStaleness));
    collector.requireSomeReward();
    return settled;
  }

  return {
    queues,
    channel,
    collector,
    stop,
    policy,
    notices,
    take,
    work,
    collect,
  };
}
