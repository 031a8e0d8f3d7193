/** Finds the jobs of the team that is calling. */

import type { FastifyBaseLogger, FastifyRequest } from "fastify";
import { z } from "zod";
import { InputError, isSystemError, OutageError } from "../../lib/errors.ts";
import type { JobStore, StoredJob } from "../../lib/store/job-store.ts";
import { Refusal } from "./refusals.ts";

export const jobParamsSchema = z.object({ id: z.string() });

export function noSuchJob(): Refusal {
  return new Refusal(
    "job-not-found",
    "Your team has no job with this id. GET /v1/jobs lists those that it has.",
  );
}

/** The job that the URL names. Another team's is not found. */
export function findJob(
  store: JobStore,
  { team, params }: { team: string; params: { id: string } },
): StoredJob {
  let stored: StoredJob | null;
  try {
    stored = store.get(params.id);
  } catch (cause) {
    if (cause instanceof OutageError) throw cause;
    const detail = `The record of ${params.id} is damaged. The API's log names the file, for the operator.`;
    throw new Refusal("job-damaged", detail, { cause });
  }
  if (stored?.team === team) return stored;
  // A store that has gone must not pass for one without this job.
  if (!stored) jobIds(store);
  throw noSuchJob();
}

export function jobIds(store: JobStore): string[] {
  try {
    return store.ids();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new OutageError(`The run store cannot be read (${code}).`);
  }
}

/** Those whose record is damaged are logged and left out. */
export function jobsOf(
  store: JobStore,
  { team, log }: Pick<FastifyRequest, "team" | "log">,
): StoredJob[] {
  return jobIds(store).flatMap((id) => {
    const stored = unlessDamaged(() => store.get(id), id, log);
    return stored?.team === team ? [stored] : [];
  });
}

export function unlessDamaged<T>(
  read: () => T,
  job: string,
  log: FastifyBaseLogger,
): T | null {
  try {
    return read();
  } catch (error) {
    const onDisk = isSystemError(error);
    if (!(onDisk || error instanceof InputError)) throw error;
    log.warn({ job, cause: error.message }, "A job's file cannot be read");
    return null;
  }
}
