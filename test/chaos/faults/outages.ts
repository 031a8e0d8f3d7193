/** Redis, the network and the disk. */

import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LEASE_MS } from "../cluster.ts";
import { within } from "../waiting.ts";
import { AIM_MS, stalledTransfer, trainingLearner } from "./aim.ts";

/** It comes back with a snapshot, which may hold messages that were since taken. */
export async function restartRedis({ cluster: { redis }, between, pick }) {
  await redis.command("SAVE");
  await sleep(pick([0, 500]));
  await redis.kill();
  await sleep(between(0, 1.5 * LEASE_MS));
  await redis.restart();
  return true;
}

/** Under its live connections, or by a restart without its snapshot. */
export async function wipeRedis({ cluster: { redis }, pick }) {
  if ((await redis.command("DBSIZE")) === 0) return false;
  fs.rmSync(join(redis.folder, "dump.rdb"), { force: true });
  await (pick([false, true]) ? redis.flush() : redis.restart());
  return true;
}

/** For a moment, or for up to more leases than a learner waits for Redis. */
export const cutConnections =
  (proxyOf) =>
  async ({ cluster, between, pick }) => {
    const services = cluster.services.filter(({ url }) => url);
    const proxy = pick(services.map(proxyOf).filter(Boolean));
    if (!proxy?.cut()) return false;
    proxy.refusing = true;
    await sleep(pick([0, between(0, 2.5 * LEASE_MS)]));
    proxy.refusing = false;
    return true;
  };

export async function cutTransfer(context) {
  const stalled = await stalledTransfer(context);
  stalled?.link.cut();
  return !!stalled;
}

/** It has landed once a service has met it. */
export async function fillDisk(context) {
  const { cluster, between } = context;
  const reports = cluster.fullDiskReports;
  if (!(await trainingLearner(context))) return false;
  if (!cluster.disk.fill(4096 * between(1, 40))) return false;
  const met = await within(AIM_MS, () => cluster.fullDiskReports > reports);
  await sleep(between(0, 1.5 * LEASE_MS));
  cluster.disk.free();
  return !!met;
}
