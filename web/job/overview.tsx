/** Whether a job is learning: its headline figures, its diagnosis and its curves. */

import type { JSX } from "preact";
import type { Evaluation, Series } from "../../lib/api/exploring.ts";
import type { Page } from "../../lib/api/schemas.ts";
import type { Diagnosis } from "../../lib/diagnosis/findings.ts";
import { jobPath, json } from "../api/requests.ts";
import { useResource } from "../api/resource.ts";
import { Curves } from "../curves/curves.tsx";
import { count, duration, number, percent } from "../format.ts";
import { Trouble } from "../parts/loaded.tsx";
import { Findings } from "./findings.tsx";
import type { TabProps } from "./job-page.tsx";

export function Overview(props: TabProps): JSX.Element {
  const { job, query, version, log } = props;
  const diagnosis = useResource(
    job.id,
    (signal) => json<Diagnosis>(jobPath(job.id, "diagnosis"), { signal }),
    { version, gapMs: 3000 },
  );
  const cited = diagnosis.data?.findings.flatMap(({ until, metrics }) =>
    until === null ? metrics : [],
  );
  const newest = log.at(-1)?.event;
  const waiting =
    job.state === "running" && job.step === 0 && newest?.type === "notice";
  return (
    <>
      {job.state === "queued" && (
        <p class="banner note">Waiting for a free learner.</p>
      )}
      {waiting && <p class="banner note">{newest.message}</p>}
      <Figures {...props} />
      {diagnosis.failure?.status !== 0 && <Trouble of={diagnosis.failure} />}
      {diagnosis.data && <Findings {...diagnosis.data} />}
      <Curves jobs={[job]} {...{ query, version, cited }} />
    </>
  );
}

function Figures({ job, version }: TabProps): JSX.Element {
  const { data: [steps, evals, first] = [] } = useResource(
    job.id,
    (signal) => {
      const newest = (log: string, fields: string): Promise<Series> =>
        json(jobPath(job.id, "series"), {
          query: { log, fields, points: 2 },
          signal,
        });
      return Promise.all([
        newest(
          "metrics",
          "reward,rewardEma,secondsEma,secondsLeft,tokensPerSecond",
        ),
        newest("evals", "accuracy"),
        json<Page<Evaluation>>(jobPath(job.id, "evaluations"), {
          query: { limit: 1 },
          signal,
        }),
      ]);
    },
    { version, gapMs: 1000 },
  );
  const last = (field: string): number | null =>
    steps?.curves[field]?.last ?? null;
  const before = first?.items[0];
  const now = evals?.curves.accuracy?.last;
  const again = !!first?.next;
  return (
    <dl class="figures">
      <div class="card">
        <dt>Held-out accuracy</dt>
        <dd>
          {again && `${percent(before?.accuracy)} → `}
          {percent(now)}{" "}
          {before && <small>{count(before.prompts)} prompts</small>}
        </dd>
      </div>
      <div class="card">
        <dt>Training reward</dt>
        <dd>
          {number(last("reward"))}{" "}
          {last("rewardEma") !== null && (
            <small>moving mean {number(last("rewardEma"))}</small>
          )}
        </dd>
      </div>
      <div class="card">
        <dt>A step takes</dt>
        <dd>
          {duration(last("secondsEma"))}{" "}
          {last("tokensPerSecond") !== null && (
            <small>{number(last("tokensPerSecond"))} tokens a second</small>
          )}
        </dd>
      </div>
      <div class="card">
        <dt>{job.summary ? "Trained in" : "Time left"}</dt>
        <dd>
          {duration(
            job.summary?.seconds ??
              (job.finishedAt ? null : last("secondsLeft")),
          )}
        </dd>
      </div>
    </dl>
  );
}
