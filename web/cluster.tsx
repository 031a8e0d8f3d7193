/** The services that are alive, and the work that lies between them. */

import type { JSX } from "preact";
import type { Cluster } from "../lib/api/schemas.ts";
import { json } from "./api/requests.ts";
import { useResource } from "./api/resource.ts";
import { ago, count, nameOf } from "./format.ts";
import { Heading } from "./parts/heading.tsx";
import { Loaded } from "./parts/loaded.tsx";
import { linkTo } from "./route.ts";

type Member = Cluster["members"][number];

const SERVICES: Record<Member["service"], { title: string; without: string }> =
  {
    api: { title: "APIs", without: "None has joined" },
    learner: { title: "Learners", without: "No job can start" },
    "rollout-worker": {
      title: "Rollout workers",
      without: "Nothing is sampled",
    },
    grader: { title: "Graders", without: "Nothing is graded" },
  };

export function ClusterView(): JSX.Element {
  const cluster = useResource(
    "cluster",
    (signal) => json<Cluster>("cluster", { signal }),
    { everyMs: 2000 },
  );
  return (
    <>
      <Heading title="Cluster" />
      <Loaded of={cluster}>
        {({ members, queues }) => (
          <>
            <Totals members={members} />
            <h2>Queues</h2>
            <Queues queues={queues} />
            <h2>Services</h2>
            <Members members={members} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Totals({ members }: { members: Member[] }): JSX.Element {
  return (
    <dl class="figures">
      {Object.entries(SERVICES).map(([name, { title, without }]) => {
        const alive = members.filter(({ service }) => service === name);
        const busy = alive.filter(({ training }) => training).length;
        return (
          <div key={name} class="card">
            <dt>{title}</dt>
            <dd>
              {alive.length}{" "}
              {alive.length === 0 && <small class="bad">{without}</small>}
              {busy > 0 && <small>{busy} of them training</small>}
            </dd>
          </div>
        );
      })}
    </dl>
  );
}

function Queues({ queues }: Pick<Cluster, "queues">): JSX.Element {
  if (queues.length === 0) return <p class="empty">No job is training.</p>;
  return (
    <table>
      <thead>
        <tr>
          <th>Job</th>
          <th class="numeric">Waiting for a worker</th>
          <th class="numeric">With workers</th>
          <th class="numeric">Waiting for the learner</th>
        </tr>
      </thead>
      <tbody>
        {queues.map(({ job, waiting, held, answered }, index) => (
          <tr key={job ?? index}>
            <td class="wraps">
              <JobLink job={job} />
            </td>
            <td class="numeric">{count(waiting)}</td>
            <td class="numeric">{count(held)}</td>
            <td class="numeric">{count(answered)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Members({ members }: { members: Member[] }): JSX.Element {
  const sorted = members.toSorted((a, b) => a.id.localeCompare(b.id));
  return (
    <table>
      <thead>
        <tr>
          <th>Service</th>
          <th>Training</th>
          <th>Started</th>
        </tr>
      </thead>
      <tbody>
        {sorted.map(({ id, training, job, startedAt }) => (
          <tr key={id}>
            <td class="wraps">{id}</td>
            <td class="wraps">{training && <JobLink job={job} />}</td>
            <td class="muted">{ago(startedAt)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function JobLink({ job }: { job: string | null }): JSX.Element {
  return job ? (
    <a href={linkTo(["jobs", job])}>{nameOf({ id: job, name: null })}</a>
  ) : (
    <span class="muted">Another team's job</span>
  );
}
