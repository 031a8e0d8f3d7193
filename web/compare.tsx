/** Several jobs' curves on the same axes, and the options in which they differ. */

import type { JSX } from "preact";
import type { JobDetail } from "../lib/api/schemas.ts";
import { differingOptions } from "../lib/job/compare.ts";
import { jobPath, json } from "./api/requests.ts";
import { useResource } from "./api/resource.ts";
import { Curves } from "./curves/curves.tsx";
import { COLOURS, colourOf } from "./curves/lines.ts";
import { nameOf } from "./format.ts";
import { Heading } from "./parts/heading.tsx";
import { Loaded } from "./parts/loaded.tsx";
import { Progress, StateBadge } from "./parts/state.tsx";
import { linkTo, type Route } from "./route.ts";

/** More would push the curves out of sight. */
const OPEN_ROWS = 5;

export function Compare({ query }: Pick<Route, "query">): JSX.Element {
  const ids = [...new Set(query.jobs?.split(","))].slice(0, COLOURS.length);
  const jobs = useResource(
    ids.join(),
    (signal) =>
      Promise.all(ids.map((id) => json<JobDetail>(jobPath(id), { signal }))),
    { everyMs: 2000 },
  );
  return (
    <>
      <Heading title="Compare">
        <span class="spacer" />
        <a class="button" href={linkTo(["jobs"], { pick: ids.join() || null })}>
          Pick other jobs
        </a>
      </Heading>
      <Loaded of={jobs}>
        {(jobs) => (
          <>
            <div class="row legend">
              {jobs.map((job, index) => (
                <div key={job.id} class="card row">
                  <a class="wraps" href={linkTo(["jobs", job.id])}>
                    <span class="swatch" style={{ color: colourOf(index) }} />
                    {nameOf(job)}
                  </a>
                  <StateBadge job={job} />
                  <Progress job={job} />
                </div>
              ))}
            </div>
            <Differences jobs={jobs} />
            <Curves
              jobs={jobs}
              query={query}
              version={jobs
                .map(({ step, updatedAt }) => step + updatedAt)
                .join()}
            />
          </>
        )}
      </Loaded>
    </>
  );
}

function Differences({ jobs }: { jobs: JobDetail[] }): JSX.Element {
  const rows = differingOptions(
    jobs.map(({ job: { name: _, ...job } }) => job),
  ).sort(([a], [b]) => (a < b ? -1 : 1));
  if (rows.length === 0) return <p class="muted">No option differs.</p>;
  return (
    <details open={rows.length <= OPEN_ROWS || undefined}>
      <summary>Options that differ: {rows.length}</summary>
      <div class="differences">
        <table>
          <thead>
            <tr>
              <th>Option</th>
              {jobs.map((job) => (
                <th key={job.id} class="wraps">
                  {nameOf(job)}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map(([path, values]) => (
              <tr key={path}>
                <td class="wraps">
                  <code>{path}</code>
                </td>
                {jobs.map(({ id }, index) => (
                  <td key={id} class="wraps">
                    {values[index] ?? "–"}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </details>
  );
}
