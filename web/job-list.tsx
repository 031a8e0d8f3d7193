/** The team's jobs, from which some can be picked to compare. */

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Caller, JobView } from "../lib/api/schemas.ts";
import { list } from "./api/requests.ts";
import { useResource } from "./api/resource.ts";
import { COLOURS } from "./curves/lines.ts";
import { ago, nameOf, percent } from "./format.ts";
import { Heading } from "./parts/heading.tsx";
import { Loaded } from "./parts/loaded.tsx";
import { Progress, StateBadge } from "./parts/state.tsx";
import { changeQuery, linkTo, type Route } from "./route.ts";

const PAGE = 100;
const STATES: JobView["state"][] = [
  "queued",
  "running",
  "paused",
  "succeeded",
  "failed",
  "cancelled",
];

export function JobList(props: {
  query: Route["query"];
  caller: Caller;
}): JSX.Element {
  const { state, pick } = props.query;
  const picked = pick?.split(",") ?? [];
  const [most, setMost] = useState(PAGE);
  const [search, setSearch] = useState("");
  const jobs = useResource(
    `${state} ${most}`,
    (signal) => list<JobView>("jobs", { query: { state }, signal }, most),
    { everyMs: 3000, keep: true },
  );
  const matches = ({ id, name, model }: JobView): boolean =>
    `${id} ${name ?? ""} ${model}`.toLowerCase().includes(search.toLowerCase());

  return (
    <>
      <Heading title="Jobs">
        <span class="spacer" />
        {props.caller.role === "write" && !props.caller.local && (
          <a class="button primary" href="#/new">
            New job
          </a>
        )}
      </Heading>
      <div class="row">
        <input
          type="search"
          aria-label="Search by name, model or id"
          placeholder="Name, model or id"
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
        <select
          aria-label="State"
          value={state ?? ""}
          onChange={(event) =>
            changeQuery({ state: event.currentTarget.value || null })
          }
        >
          <option value="">Any state</option>
          {STATES.map((state) => (
            <option key={state}>{state}</option>
          ))}
        </select>
        <span class="spacer" />
        {picked.length > 1 ? (
          <a class="button" href={linkTo(["compare"], { jobs: pick })}>
            Compare {picked.length} jobs
          </a>
        ) : (
          <span class="muted">Tick two or more to compare them</span>
        )}
      </div>
      <Loaded of={jobs}>
        {({ items, next }) => (
          <>
            {items.some(matches) ? (
              <JobTable jobs={items.filter(matches)} picked={picked} />
            ) : (
              <p class="empty">
                {state || search ? "No job matches." : "There are no jobs yet."}
              </p>
            )}
            {next && (
              <button type="button" onClick={() => setMost(most + PAGE)}>
                Show older jobs
              </button>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

function JobTable({
  jobs,
  picked,
}: {
  jobs: JobView[];
  picked: string[];
}): JSX.Element {
  function toggle(id: string): void {
    const others = picked.filter((other) => other !== id);
    const ids = picked.includes(id) ? others : [...others, id];
    changeQuery({ pick: ids.join(",") || null });
  }
  return (
    <table>
      <thead>
        <tr>
          <th class="tick" aria-label="Compare" />
          <th>Job</th>
          <th>State</th>
          <th>Steps</th>
          <th class="wide-only">Held-out accuracy</th>
          <th class="wide-only">Created</th>
        </tr>
      </thead>
      <tbody>
        {jobs.map((job) => (
          <tr key={job.id}>
            <td class="tick">
              <input
                type="checkbox"
                aria-label={`Compare ${nameOf(job)}`}
                checked={picked.includes(job.id)}
                disabled={
                  picked.length >= COLOURS.length && !picked.includes(job.id)
                }
                onChange={() => toggle(job.id)}
              />
            </td>
            <td class="wraps">
              <a href={linkTo(["jobs", job.id])}>{nameOf(job)}</a>
              <div class="muted small">{job.model.split("/").at(-1)}</div>
            </td>
            <td>
              <StateBadge job={job} />
            </td>
            <td>
              <Progress job={job} />
            </td>
            <td class="wide-only">
              {typeof job.summary?.accuracyAfter === "number" &&
                `${percent(job.summary.accuracyBefore)} → ${percent(job.summary.accuracyAfter)}`}
            </td>
            <td
              class="wide-only muted"
              title={new Date(job.createdAt).toLocaleString()}
            >
              {ago(job.createdAt)}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
