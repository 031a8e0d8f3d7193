/** What an API or a learner does for the run store, beside its own work. */

import type { Logger } from "pino";
import { messageOf } from "../errors.ts";
import type { Roster, Service } from "../transport/transport.ts";
import { checkStore } from "./check.ts";
import { JobStore } from "./job-store.ts";
import { enforceRetention } from "./retention.ts";
import { shareStore, usesStore } from "./sharing.ts";

interface UpkeepParts {
  id: string;
  service: Service;
  dataFolder: string;
  /** Without it, jobs stay until a user deletes them. */
  retentionDays?: number;
  roster: Roster;
  leaseMs: number;
  /** Until a doubt passes or ends the service, nothing should be stored. */
  onDoubt(message: string | null): void;
  log: Logger;
}

/** Before anything listens. */
export function requireStore(
  services: readonly Service[],
  dataFolder: string,
  log: Logger,
): void {
  if (!services.some(usesStore) || checkStore(dataFolder)) return;
  log.warn("The run store is full, so its file system was not checked");
}

/** Until `work` ends. Rejects sooner if the store is not the cluster's. */
export async function withUpkeep(
  parts: UpkeepParts,
  work: Promise<void>,
): Promise<void> {
  const done = new AbortController();
  await Promise.all([
    work.finally(() => done.abort()),
    usesStore(parts.service) && keep(parts, done.signal),
  ]);
}

async function keep(parts: UpkeepParts, signal: AbortSignal): Promise<void> {
  const { service, dataFolder, retentionDays: days, log } = parts;
  function onDoubt(message: string | null): void {
    if (message) log.warn(message);
    parts.onDoubt(message);
  }
  const sharing = shareStore({ ...parts, onDoubt }, signal);
  if (service !== "api" || days === undefined) return sharing;
  const retention = enforceRetention(
    {
      store: new JobStore(dataFolder),
      days,
      onDeleted: ({ id, team }) =>
        log.info({ job: id, team }, "Deleted a job past its retention"),
      onFault: (error, job) => log.warn({ job }, messageOf(error)),
    },
    signal,
  );
  await Promise.all([sharing, retention]);
}
