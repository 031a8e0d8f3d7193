/**
 * What every `Coordination` must do. `cluster` makes an empty one, and gives a
 * function that joins it as one more process.
 */

import { afterEach, beforeEach, describe } from "vitest";
import type { Coordination } from "../../lib/transport/transport.ts";
import { fairnessContract } from "./fairness-contract.ts";
import { queueContract } from "./queue-contract.ts";
import { rosterContract } from "./roster-contract.ts";

export function coordinationContract(cluster: () => () => Coordination) {
  let join: () => Coordination;
  const joined = new Set<Coordination>();
  const connect = () => {
    const coordination = join();
    joined.add(coordination);
    return coordination;
  };
  beforeEach(() => {
    join = cluster();
  });
  afterEach(async () => {
    await Promise.all([...joined].map((one) => one.close()));
    joined.clear();
  });

  describe("queues", () => queueContract(connect));
  describe("sharing", () => fairnessContract(connect));
  describe("the roster", () => rosterContract(connect));
}
