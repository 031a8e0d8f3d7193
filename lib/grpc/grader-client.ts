/**
 * The cluster's graders as one. Groups that are asked for together go in batches,
 * spread over the replicas, and what one leaves unanswered goes to another.
 */

import { abortable } from "../abortable.ts";
import { sum } from "../arrays.ts";
import { CohortError, OutageError } from "../errors.ts";
import type { Job } from "../job/schema.ts";
import type { Grade, GradeRequest } from "../rewards/grading.ts";
import {
  limitOptions,
  type Program,
  type ProgramResult,
} from "../sandbox/program.ts";
import type { GraderClient } from "../transport/transport.ts";
import {
  Group,
  GraderServiceService as service,
} from "./generated/cohort/v1/grader.ts";
import { decodeGrade, decodeResult, encodeGroup } from "./grader-wire.ts";
import { MAX_BATCH_GROUPS, MAX_MESSAGE_BYTES } from "./limits.ts";
import { type ClientOptions, clientSettings, type Peer } from "./peer.ts";
import { Replicas } from "./replicas.ts";
import { errorOf } from "./status.ts";

/** A batch is no larger than this, unless one group is. */
const BATCH_BYTES = 2 ** 20;
/** For waiting behind other calls, and for loading a reward. */
const SLACK_SECONDS = 60;
/** Programs take turns on a grader's cores, and many episodes may ask at once. */
const QUEUE_SECONDS = 3600;
const MAX_DEADLINE_SECONDS = 86_400;

interface Asked {
  request: GradeRequest;
  group: Group;
  bytes: number;
  signal: AbortSignal | undefined;
  answered: boolean;
  resolve(grades: Grade[]): void;
  reject(error: unknown): void;
}

export class RemoteGrader implements GraderClient {
  readonly #replicas: Replicas;
  /** What is yet to be sent, by job and rewards. */
  readonly #ready = new Map<string, Asked[]>();

  constructor(options: ClientOptions) {
    this.#replicas = new Replicas(clientSettings(options));
  }

  check(rewards: Job["rewards"]): Promise<void> {
    const request = { rewardsJson: JSON.stringify(rewards) };
    return this.#replicas.use(1, async (peer) => {
      await peer.unary(service.checkRewards, request, deadlineMs(rewards, 1));
    });
  }

  async grade(request: GradeRequest, signal?: AbortSignal): Promise<Grade[]> {
    const key = JSON.stringify([request.job, request.rewards]);
    const group = encodeGroup(request);
    const bytes = Group.encode(group).finish().length;
    if (bytes + Buffer.byteLength(key) + 64 > MAX_MESSAGE_BYTES) {
      throw new CohortError(
        `${request.row.place}: the row and its replies are more than the ${MAX_MESSAGE_BYTES / 2 ** 20} MiB that a grader takes. Lower batch.replies or sampling.maxTokens, or shorten the row.`,
      );
    }
    const grades = new Promise<Grade[]>((resolve, reject) => {
      const ready = this.#ready.get(key) ?? [];
      if (ready.length === 0) setImmediate(() => this.#send(key, ready));
      const asked = { request, group, bytes, signal, resolve, reject };
      ready.push({ ...asked, answered: false });
      this.#ready.set(key, ready);
    });
    return signal ? abortable(grades, signal) : grades;
  }

  async run(program: Program, signal?: AbortSignal): Promise<ProgramResult> {
    const request = { programJson: JSON.stringify(program) };
    const seconds = limitOptions.timeoutSeconds.parse(program.timeoutSeconds);
    const ms = Math.ceil(1000 * (QUEUE_SECONDS + seconds));
    const result = await this.#replicas.use(1, (peer) =>
      peer.unary(service.runProgram, request, ms, signal),
    );
    return decodeResult(result);
  }

  /** Calls that are still running reject. */
  async close(): Promise<void> {
    this.#replicas.close();
  }

  async #send(key: string, ready: Asked[]): Promise<void> {
    this.#ready.delete(key);
    const replicas = await this.#replicas.count().catch(() => 0);
    const share = Math.ceil(ready.length / Math.max(1, replicas));
    for (const batch of batchesOf(ready, Math.min(share, MAX_BATCH_GROUPS))) {
      this.#replicas
        .use(batch.length, (peer) => gradeOn(peer, batch))
        .catch((error) => {
          for (const asked of batch) asked.reject(error);
        });
    }
  }
}

function batchesOf(ready: Asked[], maxGroups: number): Asked[][] {
  const batches: Asked[][] = [];
  let bytes = 0;
  for (const asked of ready) {
    const last = batches.at(-1);
    bytes += asked.bytes;
    if (last && last.length < maxGroups && bytes <= BATCH_BYTES) {
      last.push(asked);
    } else {
      batches.push([asked]);
      bytes = asked.bytes;
    }
  }
  return batches;
}

function isAwaited({ answered, signal }: Asked): boolean {
  return !answered && !signal?.aborted;
}

/** Rejects if it leaves a group that someone still waits for. */
async function gradeOn(peer: Peer, batch: Asked[]): Promise<void> {
  const sent = batch.filter(isAwaited);
  if (!sent[0]) return;
  const { job, rewards } = sent[0].request;
  const replies = sum(sent.map(({ request }) => request.replies.length));
  const unwanted = new AbortController();
  const review = (): void => {
    if (!sent.some(isAwaited)) unwanted.abort();
  };
  for (const { signal } of sent) signal?.addEventListener("abort", review);

  let outage: unknown = new OutageError(`${peer.name} left a group ungraded.`);
  try {
    const groups = sent.map(({ group }) => group);
    const answers = peer.stream(
      service.gradeGroups,
      { job, rewardsJson: JSON.stringify(rewards), groups },
      { deadlineMs: deadlineMs(rewards, replies), signal: unwanted.signal },
    );
    for await (const { index, grades, refusal } of answers) {
      const asked = sent[index];
      const error =
        refusal && errorOf({ ...refusal, details: refusal.message }, peer.name);
      if (error instanceof OutageError) {
        outage = error;
      } else if (asked) {
        asked.answered = true;
        if (error) asked.reject(error);
        else asked.resolve(grades.map(decodeGrade));
      }
    }
  } catch (error) {
    outage = error;
  } finally {
    for (const { signal } of sent) signal?.removeEventListener("abort", review);
  }
  if (sent.some(isAwaited)) throw outage;
}

/** Enough for each reward to run out of time on each reply, and be started again. */
function deadlineMs(rewards: Job["rewards"], replies: number): number {
  const each = rewards.map((reward) =>
    "timeoutSeconds" in reward ? reward.timeoutSeconds + 1 : 0,
  );
  // A row may have any number of programs, which wait for a core.
  const queued = rewards.some(({ type }) => type === "code");
  const slack = queued ? QUEUE_SECONDS : SLACK_SECONDS;
  const seconds = slack + replies * sum(each);
  return Math.ceil(1000 * Math.min(seconds, MAX_DEADLINE_SECONDS));
}
