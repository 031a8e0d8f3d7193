/**
 * A line's queues and weights when a pool samples. Each rollout names the pool, and
 * a remote pool's servers get each version, and keep it while it may be in use.
 */

import type { Tenancy } from "../../lib/pools/tenancy.ts";
import type { PoolOrder } from "../../lib/transport/messages.ts";
import type { Channel } from "../../lib/transport/transport.ts";
import type { LineParts } from "./line.ts";
import { VersionsInUse } from "./versions-in-use.ts";

type Ends = Pick<LineParts, "queues" | "weights">;

export function namingPool(
  queues: Ends["queues"],
  pool: PoolOrder,
): Ends["queues"] {
  return altered(queues, (channel) => ({
    push: (rollouts) => channel.push(rollouts.map((one) => ({ ...one, pool }))),
  }));
}

/** `isIdle` is false while a worker may be sampling there, even after the line. */
export function servingVersions(
  { queues, weights }: Ends,
  tenancy: Pick<Tenancy, "publish" | "retireBefore">,
  maxStaleness: number,
): Ends & { isIdle(): boolean } {
  let use: VersionsInUse | undefined;
  let newest = 0;
  let idle = true;
  return {
    isIdle: () => idle,
    queues: altered(queues, (channel) => {
      const own = new VersionsInUse(channel);
      use = own;
      return {
        push: (rollouts) => own.push(rollouts),
        async close(): Promise<void> {
          idle = (await own.oldest()) === Infinity;
          await channel.close();
        },
      };
    }),
    weights: {
      begin: (line, base) => weights.begin(line, base),
      async publish(policy, values): Promise<void> {
        await tenancy.publish(policy.version, values);
        await weights.publish(policy, values);
        newest = policy.version;
      },
      async withdrawBefore(policy): Promise<void> {
        await weights.withdrawBefore(policy);
        const fresh = newest - maxStaleness;
        void use
          ?.oldest()
          .then((inUse) => tenancy.retireBefore(Math.min(inUse, fresh)));
      },
      end: (line) => weights.end(line),
    },
  };
}

function altered(
  queues: Ends["queues"],
  changesTo: (channel: Channel) => Partial<Channel>,
): Ends["queues"] {
  return {
    async open(line): Promise<Channel> {
      const channel = await queues.open(line);
      return {
        push: (rollouts) => channel.push(rollouts),
        take: (signal) => channel.take(signal),
        survey: () => channel.survey(),
        withdraw: (tickets) => channel.withdraw(tickets),
        close: () => channel.close(),
        ...changesTo(channel),
      };
    },
  };
}
