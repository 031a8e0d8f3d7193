/** How a rollout ends: with a group, or with the error for which it is set aside. */

import type { Group } from "../../lib/transport/messages.ts";
import type { Order } from "./orders.ts";

export type Result =
  { group: Group; error: null } | { group: null; error: string };

export type Settled = { order: Order; issues: number } & Result;

export type Graded = Settled & { group: Group };

/** Leaves out those that were set aside. */
export function withGroups(settled: Settled[]): Graded[] {
  return settled.filter((one) => one.group !== null);
}
