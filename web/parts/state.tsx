/** How far a job has come. */

import type { JSX } from "preact";
import type { JobView } from "../../lib/api/schemas.ts";
import { count } from "../format.ts";

export function StateBadge({ job }: { job: JobView }): JSX.Element {
  const stopped = job.state === "paused" || job.state === "cancelled";
  return (
    <span class={`badge ${job.state}`}>
      {job.state}
      {stopped && job.learner !== null && ", saving"}
    </span>
  );
}

export function Progress({ job }: { job: JobView }): JSX.Element {
  return (
    <span class="progress">
      <Bar share={job.step / (job.steps || 1)} />
      {count(job.step)} / {count(job.steps)}
    </span>
  );
}

/** Goes beside the numbers that it draws. */
export function Bar({ share }: { share: number }): JSX.Element {
  return (
    <span class="bar">
      <span style={{ width: `${100 * share}%` }} />
    </span>
  );
}
