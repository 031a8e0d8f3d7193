/** `cohort watch`: a job's steps from its first, and then its results. */

import { setTimeout as sleep } from "node:timers/promises";
import type { ApiEvent, JobView } from "../lib/api/schemas.ts";
import { isPassing } from "../lib/client/api-error.ts";
import type { JobEvent } from "../lib/client/events.ts";
import { CohortError } from "../lib/errors.ts";
import type { RunEvent } from "../lib/telemetry/events.ts";
import type { Summary } from "../lib/telemetry/metrics.ts";
import type { RemoteFlags } from "./remote/commands.ts";
import { type Remote, remoteCommand, withRemote } from "./remote/session.ts";
import { labelled, print, printJson } from "./terminal/output.ts";
import { summaryLines } from "./terminal/summary.ts";

type Status = Extract<ApiEvent, { type: "status" }>;

const PAUSE_MS = 1000;

export async function run(id: string, flags: RemoteFlags): Promise<void> {
  const view = await withRemote(
    flags,
    async (remote) => {
      // A wrong URL must not pass for an outage.
      await remote.client.getJob(id);
      return follow(id, remote, flags);
    },
    () => leftRunning(id, flags),
  );
  printEnd(view, flags);
}

/** Outlasts any outage, and returns the job once it is over. */
export async function follow(
  id: string,
  { client, display }: Remote,
  flags: RemoteFlags,
): Promise<JobView> {
  const resume = remoteCommand(["resume", id], flags);
  let after: string | undefined;
  let said: string | null = null;

  function show(event: JobEvent): void {
    after = event.id;
    if (event.type === "status") {
      const line = statusLine(event, resume);
      if (line !== null && line !== said) display.finishTask(line);
      said = line;
    } else if (event.type === "start") {
      const from = event.step > 0 ? `, after step ${event.step}` : "";
      display.begin(event, `Training${from}`);
    } else if (event.type !== "end") {
      display.show(event as RunEvent);
    }
  }

  for (;;) {
    try {
      for await (const event of client.events(id, { after })) show(event);
      const { job: _, ...view } = await client.getJob(id);
      // Otherwise it has been resumed since its end.
      if (view.finishedAt !== null) return view;
    } catch (error) {
      if (!isPassing(error)) throw error;
    }
    await sleep(PAUSE_MS);
  }
}

export function leftRunning(id: string, flags: RemoteFlags): string {
  const [watch, cancel] = ["watch", "cancel"].map((command) =>
    remoteCommand([command, id], flags),
  );
  return `Stopped watching. The job goes on. To follow it, or to end it:\n  ${watch}\n  ${cancel}`;
}

/** Throws unless the job succeeded. */
export function printEnd(view: JobView, flags: RemoteFlags): void {
  const { id, state, error, summary } = view;
  if (flags.json) printJson(view);
  if (state === "cancelled") throw new CohortError(`${id} was cancelled.`);
  if (state !== "succeeded") throw new CohortError(`${id} failed: ${error}`);
  if (flags.json) return;
  print([
    ...(summary ? summaryLines(summary as Summary) : []),
    labelled("Download", remoteCommand(["download", id], flags)),
  ]);
}

function statusLine(status: Status, resume: string): string | null {
  const { state, learner, error } = status;
  if (state === "queued") {
    return `Waiting for a learner${error ? `. ${error}` : ""}`;
  }
  if (state === "running") return `Taken up by ${learner}`;
  if (learner !== null || state !== "paused") return null;
  return `Paused. To go on:\n  ${resume}`;
}
