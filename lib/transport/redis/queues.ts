/** Every line's queues, as learners, workers and the API find them. */

import type { Line } from "../messages.ts";
import { hasSpare, shareOf } from "../share.ts";
import type { Batch, Channel, QueueDepth, Queues } from "../transport.ts";
import { lockBatch } from "./batch.ts";
import { RedisChannel } from "./channel.ts";
import type { Context } from "./context.ts";
import { fromKeyPart, ROLLOUTS_DOORBELL } from "./line-queues.ts";

type DepthsReply = [
  workers: number,
  [string, string, number, number, number][],
];

export class RedisQueues implements Queues {
  readonly #context: Context;
  /** The jobs that this worker has served, the latest last. */
  #served: string[] = [];

  constructor(context: Context) {
    this.#context = context;
  }

  async open(line: Line): Promise<Channel> {
    const channel = new RedisChannel(this.#context, line);
    await channel.start();
    return channel;
  }

  async take(limit: number, signal: AbortSignal): Promise<Batch> {
    const { link, keyspace, doorbells } = this.#context;
    const batch = await doorbells.waitFor(
      keyspace.doorbell(ROLLOUTS_DOORBELL),
      signal,
      () => link.persist(() => this.#takeTurn(limit, false), signal),
    );
    if (signal.aborted) await batch.release();
    signal.throwIfAborted();
    return batch;
  }

  takeSpare(limit: number): Promise<Batch | null> {
    return this.#context.link.once(() => this.#takeTurn(limit, true));
  }

  async depths(): Promise<QueueDepth[]> {
    return (await this.#context.link.once(() => this.#look())).depths;
  }

  async #takeTurn(limit: number, spareOnly: boolean): Promise<Batch | null> {
    const { workers, depths } = await this.#look();
    const jobs = new Set(depths.map(({ job }) => job));
    const served = this.#served.filter((job) => jobs.has(job));
    const turns = depths
      .filter(({ waiting }) => waiting > 0)
      .sort((a, b) => served.indexOf(a.job) - served.indexOf(b.job));
    for (const depth of turns) {
      if (spareOnly && !hasSpare(depth, workers, limit)) return null;
      const count = Math.min(limit, depth.waiting, shareOf(depth, workers));
      const batch = await lockBatch(this.#context, depth, count);
      if (!batch) continue;
      this.#served = [...served.filter((job) => job !== depth.job), depth.job];
      return batch;
    }
    return null;
  }

  async #look(): Promise<{ workers: number; depths: QueueDepth[] }> {
    const [workers, lines] =
      await this.#context.keyspace.run<DepthsReply>("depths");
    const depths = lines.map(([job, epoch, waiting, held, answered]) => ({
      job: fromKeyPart(job),
      epoch: Number(epoch),
      waiting,
      held,
      answered,
    }));
    return { workers, depths };
  }
}
