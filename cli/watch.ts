/** `cohort watch`: a job's steps from its first, and then its results. */

import type { ApiEvent, JobView } from "../lib/api/schemas.ts";
import { CohortError } from "../lib/errors.ts";
import type { RunEvent } from "../lib/telemetry/events.ts";
import type { Summary } from "../lib/telemetry/metrics.ts";
import type { RemoteFlags } from "./remote/commands.ts";
import { type Remote, remoteCommand, withRemote } from "./remote/session.ts";
import { labelled, print, printJson } from "./terminal/output.ts";
import { summaryLines } from "./terminal/summary.ts";

type Status = Extract<ApiEvent, { type: "status" }>;

export async function run(id: string, flags: RemoteFlags): Promise<void> {
  const view = await withRemote(
    flags,
    (remote) => follow(id, remote, flags),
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
  let said: string | null = null;
  for (let after: string | undefined; ; ) {
    for await (const event of client.events(id, {
      after,
      reconnects: Infinity,
    })) {
      if (event.type === "end") break;
      after = event.id;
      if (event.type === "status") {
        const line = statusLine(event, remoteCommand(["resume", id], flags));
        if (line !== null && line !== said) display.finishTask(line);
        said = line;
      } else if (event.type === "start") {
        const from = event.step > 0 ? `, after step ${event.step}` : "";
        display.begin(event, `Training${from}`);
      } else {
        display.show(event as RunEvent);
      }
    }
    const { job: _, ...view } = await client.getJob(id);
    // Otherwise it has been resumed since its end.
    if (view.finishedAt !== null) return view;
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
