/** One job: what it is, how far it has come, and a tab for each way to look into it. */

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { stringify } from "yaml";
import type { Caller, JobDetail } from "../../lib/api/schemas.ts";
import { jobPath, json } from "../api/requests.ts";
import { useResource } from "../api/resource.ts";
import { Chat } from "../chat/chat.tsx";
import { ago, nameOf } from "../format.ts";
import { Heading } from "../parts/heading.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { Progress, StateBadge } from "../parts/state.tsx";
import { BeforeAndAfter } from "../replies/before-and-after.tsx";
import { StepReplies } from "../replies/step-replies.tsx";
import { linkTo, type Route } from "../route.ts";
import { Actions } from "./actions.tsx";
import { EventLog } from "./event-log.tsx";
import { type Happenings, useEvents } from "./events.ts";
import { Files } from "./files.tsx";
import { Overview } from "./overview.tsx";

export interface TabProps extends Happenings {
  job: JobDetail;
  query: Route["query"];
  caller: Caller;
}

const TABS: Record<
  string,
  { title: string; View(props: TabProps): JSX.Element }
> = {
  overview: { title: "Overview", View: Overview },
  replies: { title: "Replies", View: StepReplies },
  evaluations: { title: "Before and after", View: BeforeAndAfter },
  chat: { title: "Chat", View: Chat },
  files: { title: "Files", View: Files },
  options: { title: "Options", View: Options },
  events: { title: "Events", View: EventLog },
};

export function JobPage(props: {
  id: string;
  tab?: string;
  query: Route["query"];
  caller: Caller;
}): JSX.Element {
  const { id, tab = "overview", query, caller } = props;
  const [over, setOver] = useState(false);
  const [actions, setActions] = useState(0);
  const happenings = useEvents(id, over);
  const detail = useResource(
    id,
    async (signal) => {
      const job = await json<JobDetail>(jobPath(id), { signal });
      setOver(job.finishedAt !== null);
      return job;
    },
    { version: happenings.version + actions, everyMs: 5000 },
  );
  const View = (Object.hasOwn(TABS, tab) && TABS[tab]?.View) || Overview;
  return (
    <Loaded of={detail}>
      {(job) => (
        <>
          <Heading title={nameOf(job)}>
            <span role="status">
              <StateBadge job={job} />
            </span>
            <span class="spacer" />
            <Actions
              {...{ job, caller }}
              onDone={() => setActions(actions + 1)}
            />
          </Heading>
          <p class="row facts muted">
            <Progress job={job} />
            <span class="wraps">{job.model}</span>
            <span>created {ago(job.createdAt)}</span>
            <code>{job.id}</code>
          </p>
          {job.error && (
            <p
              class={`banner ${job.state === "failed" ? "critical" : "warning"}`}
            >
              {job.error}
            </p>
          )}
          <nav class="tabs" aria-label="Views of the job">
            {Object.entries(TABS).map(([name, { title, View: Other }]) => (
              <a
                key={name}
                href={linkTo(["jobs", id, name])}
                aria-current={Other === View}
              >
                {title}
              </a>
            ))}
          </nav>
          {/* A run that another process trains has no events, but its step moves. */}
          <View
            {...{ job, query, caller }}
            log={happenings.log}
            version={happenings.version + job.step}
          />
        </>
      )}
    </Loaded>
  );
}

function Options({ job, caller }: TabProps): JSX.Element {
  return (
    <>
      <div class="row">
        <span class="muted spacer">
          The job as it runs, with every default.
        </span>
        {caller.role === "write" && !caller.local && (
          <a class="button" href={linkTo(["new"], { like: job.id })}>
            New job like this
          </a>
        )}
      </div>
      <pre class="card verbatim">{stringify(job.job)}</pre>
    </>
  );
}
