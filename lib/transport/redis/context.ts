import type { Doorbells } from "./doorbells.ts";
import type { Keyspace } from "./keyspace.ts";
import type { Link } from "./link.ts";

/** What the parts of one `connectRedis` share. */
export interface Context {
  link: Link;
  keyspace: Keyspace;
  doorbells: Doorbells;
  /** Channels, batches and memberships, which end before the connection does. */
  open: Set<{ close(): Promise<void> }>;
  /** Says something once, however often it is found. */
  warn(message: string): void;
}
