/** Every kind of fault, and the seeded order in which they come. */

import { range } from "../../lib/arrays.ts";
import { deriveSeed, shuffled } from "../../lib/random.ts";
import * as deaths from "./faults/deaths.ts";
import { deliverTwice } from "./faults/duplicates.ts";
import * as freezes from "./faults/freezes.ts";
import * as outages from "./faults/outages.ts";

/**
 * Each is given `{ cluster, pick, between }`, undoes what it did apart from ending
 * a process, and gives true only if it saw the fault land.
 */
export const FAULTS = {
  "kill-api": deaths.killApi,
  "kill-learner": deaths.killOne("learner"),
  "kill-worker": deaths.killOne("rollout-worker"),
  "kill-grader": deaths.killOne("grader"),
  "kill-learner-in-checkpoint": deaths.killInCheckpoint,
  "kill-learner-in-transfer": deaths.killSender,
  "kill-worker-in-transfer": deaths.killReceiver,
  "poison-prompt": deaths.poisonPrompt,
  "kill-learner-engine": deaths.killEngine("learner"),
  "kill-worker-engine": deaths.killEngine("rollout-worker"),
  "drain-api": deaths.drain("api"),
  "drain-learner": deaths.drain("learner"),
  "drain-worker": deaths.drain("rollout-worker"),
  "drain-grader": deaths.drain("grader"),
  "freeze-learner": freezes.freezeLearner,
  "freeze-learner-in-checkpoint": freezes.freezeInCheckpoint,
  "freeze-learner-in-append": freezes.freezeInAppend,
  "freeze-learner-in-takeover": freezes.freezeInTakeover,
  "freeze-worker": freezes.freezeOne("rollout-worker"),
  "freeze-grader": freezes.freezeOne("grader"),
  "pause-and-resume": freezes.pauseAndResume,
  "restart-redis": outages.restartRedis,
  "wipe-redis": outages.wipeRedis,
  "cut-redis": outages.cutConnections(({ redisProxy }) => redisProxy),
  "cut-grpc": outages.cutConnections(({ grpcProxy }) => grpcProxy),
  "cut-transfer": outages.cutTransfer,
  "duplicate-rollouts": deliverTwice("rollouts"),
  "duplicate-groups": deliverTwice("groups"),
  "full-disk": outages.fillDisk,
};

/** Shuffled rounds of `kinds`, so that each comes about equally often. */
export function schedule(kinds, faults, seed) {
  return range(Math.ceil(faults / kinds.length))
    .flatMap((round) => shuffled(kinds, deriveSeed(seed, "round", round)))
    .slice(0, faults);
}
