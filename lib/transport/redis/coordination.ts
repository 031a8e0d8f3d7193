/**
 * A cluster's queues and roster, in Redis. Nothing there is the only copy of
 * anything: lines and members write themselves again at each beat, and a learner
 * issues again what a survey does not find.
 */

import { InputError } from "../../errors.ts";
import type { Coordination } from "../transport.ts";
import type { Context } from "./context.ts";
import { Doorbells } from "./doorbells.ts";
import { Keyspace } from "./keyspace.ts";
import { Link } from "./link.ts";
import { RedisQueues } from "./queues.ts";
import { RedisRoster } from "./roster.ts";
import { parseRedisUrl } from "./url.ts";

interface RedisSettings {
  url: string;
  /** Starts every key. Clusters with different prefixes can share a Redis. */
  prefix: string;
  /** How long a silent process keeps its line, its rollouts and its listing. */
  leaseMs: number;
  /** Hears each new trouble and warning, once. None holds a secret. */
  onTrouble(message: string): void;
  /** Called when a trouble has passed. */
  onRecovery?(): void;
}

const REMEMBERED_WARNINGS = 100;

/** Returns at once, and connects whenever Redis is there. */
export function connectRedis(settings: RedisSettings): Coordination {
  const { prefix, onTrouble, onRecovery } = settings;
  const address = parseRedisUrl(settings.url);
  if (!/^[\w.:-]{1,100}$/.test(prefix)) {
    throw new InputError(
      `The Redis prefix ${JSON.stringify(prefix)} cannot be used. Give 1 to 100 letters, digits and marks from _ . : -`,
    );
  }
  const leaseMs = Math.ceil(settings.leaseMs);
  const warned = new Set<string>();
  const warn = (message: string): void => {
    if (warned.has(message)) return;
    if (warned.size === REMEMBERED_WARNINGS) warned.clear();
    warned.add(message);
    onTrouble(message);
  };
  const link = new Link(address, leaseMs, {
    onChange: (trouble) => (trouble ? onTrouble(trouble) : onRecovery?.()),
    onWarning: warn,
  });
  const keyspace = new Keyspace(link, prefix, address.database);
  const doorbells = new Doorbells(address, leaseMs, warn);
  const context: Context = { link, keyspace, doorbells, warn, open: new Set() };
  link.repeat(async () => {
    // After an outage everything looks dead, until its owner has had time to speak.
    if (link.settled) await keyspace.run("sweep");
    else await link.client.ping();
  });
  return {
    queues: new RedisQueues(context),
    roster: new RedisRoster(context),
    trouble: () => link.trouble(),
    async close(): Promise<void> {
      await Promise.all([...context.open].map((part) => part.close()));
      link.close();
      doorbells.close();
    },
  };
}
