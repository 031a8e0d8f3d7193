/** The charts of one job or several. The server thins them, also for each zoom. */

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Series } from "../../lib/api/exploring.ts";
import type { JobDetail } from "../../lib/api/schemas.ts";
import { jobPath, json } from "../api/requests.ts";
import { useResource } from "../api/resource.ts";
import { nameOf } from "../format.ts";
import { Loaded } from "../parts/loaded.tsx";
import { linkTo, type Query, type Route, wholeNumber } from "../route.ts";
import { ChartGrid } from "./chart-grid.tsx";
import { USUAL_FIELDS } from "./charts.ts";
import { Controls } from "./controls.tsx";
import type { RunSeries } from "./lines.ts";

interface Props {
  jobs: JobDetail[];
  query: Route["query"];
  version: unknown;
  /** Fields of a step's line that a finding cites. */
  cited?: string[];
}

/** About one for each pixel of a chart. */
const POINTS = 400;

export function Curves({
  jobs,
  query,
  version,
  cited = [],
}: Props): JSX.Element {
  const [smoothing, setSmoothing] = useState(0.6);
  const zoom = { from: wholeNumber(query.from), to: wholeNumber(query.to) };
  const all = query.metrics === "all";
  const fields = new Set([
    ...USUAL_FIELDS,
    ...cited.map((path) => path.split(".")[0]),
  ]);
  const asked = {
    ...zoom,
    points: POINTS,
    fields: all ? null : [...fields].join(),
  };
  const runs = useResource(
    JSON.stringify([jobs.map(({ id }) => id), asked]),
    (signal) => Promise.all(jobs.map((job) => seriesOf(job, asked, signal))),
    { version, gapMs: 1000, keep: true },
  );
  const only = jobs.length === 1 ? jobs[0] : undefined;
  const open =
    only &&
    ((step: number): void =>
      location.assign(linkTo(["jobs", only.id, "replies"], { step })));
  return (
    <>
      <Controls {...{ ...zoom, all, smoothing, setSmoothing }} alone={!!only} />
      <Loaded of={runs}>
        {(runs) => <ChartGrid {...{ runs, smoothing, cited, open }} />}
      </Loaded>
    </>
  );
}

async function seriesOf(
  job: JobDetail,
  query: Query,
  signal: AbortSignal,
): Promise<RunSeries> {
  const get = (more: Query): Promise<Series> =>
    json(jobPath(job.id, "series"), { query: { ...query, ...more }, signal });
  const [metrics, evals, sft] = await Promise.all([
    get({ log: "metrics" }),
    get({ log: "evals" }),
    job.job.sft && get({ log: "sft", from: null, to: null }),
  ]);
  return { name: nameOf(job), metrics, evals, sft };
}
