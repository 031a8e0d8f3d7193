/** Small messages for tests of the transport and of the services on it. */

export const POLICY = { job: "job", epoch: 2, version: 3 };

export function row(content, line = 1) {
  return {
    messages: [{ role: "user", content }],
    gold: "1",
    columns: { prompt: content },
    place: `problems.jsonl, line ${line}`,
  };
}

export function rollout(id, policy = POLICY, request = {}) {
  return {
    id,
    issue: 1,
    policy,
    precision: "float32",
    request: {
      promptIds: [5, 6, 7],
      seeds: [1, 2],
      temperature: 1,
      maxTokens: 4,
      stopIds: [],
      ...request,
    },
    row: row(`Prompt ${id}`),
    rewards: [{ type: "number", name: "number", weight: 1 }],
    alone: false,
    timeoutSeconds: null,
  };
}

/** A reward that is text stands for a failure with that message. */
export function groupFor({ id, issue, policy, request }, rewards) {
  const replies = rewards.map((reward, index) => ({
    ids: [10 + index, 20],
    mask: [1, 1],
    logprobs: [-1, -2],
    finished: true,
    text: `Reply ${index}`,
    grade:
      typeof reward === "string"
        ? { reward: null, parts: {}, correct: false, error: reward }
        : { reward, parts: { number: reward }, correct: reward >= 1 },
  }));
  const { promptIds } = request;
  return { type: "group", id, issue, policy, promptIds, replies };
}

export function failureFor({ id, issue, policy }, message, cause = "rollout") {
  return { type: "failure", id, issue, policy, cause, message };
}

export const LINE = { job: POLICY.job, epoch: POLICY.epoch };

/** With the ids `r0`, `r1` and so on. */
export function rollouts(count, line = LINE) {
  return Array.from({ length: count }, (_, index) =>
    rollout(`r${index}`, { ...line, version: 0 }),
  );
}

export function member(id, service = "rollout-worker") {
  const startedAt = "2030-01-01T00:00:00.000Z";
  return { id, service, startedAt, address: null, line: null };
}
