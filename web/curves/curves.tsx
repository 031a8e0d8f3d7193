/** The charts of one job or several. The server thins them, also for each zoom. */

import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Series } from "../../lib/api/exploring.ts";
import type { JobDetail } from "../../lib/api/schemas.ts";
import { jobPath, json } from "../api/requests.ts";
import { useResource } from "../api/resource.ts";
import { nameOf } from "../format.ts";
import { Loaded } from "../parts/loaded.tsx";
import {
  linkTo,
  linkWith,
  type Query,
  type Route,
  wholeNumber,
} from "../route.ts";
import { Chart } from "./chart.tsx";
import { type Section, sectionsFor, USUAL_FIELDS } from "./charts.ts";
import { Controls } from "./controls.tsx";
import { linesOf, type RunSeries } from "./lines.ts";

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
        {(runs) => <Charts {...{ runs, smoothing, cited, open }} />}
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

function Charts(props: {
  runs: RunSeries[];
  smoothing: number;
  cited: string[];
  open?(step: number): void;
}): JSX.Element {
  const { runs, smoothing, cited, open } = props;
  const [cursor, setCursor] = useState<{
    step: number | null;
    supervised?: boolean;
  }>({ step: null });
  const sections = useMemo(() => {
    const paths = runs.flatMap(({ metrics, evals }) =>
      Object.keys({ ...metrics.curves, ...evals.curves }),
    );
    return sectionsFor([...new Set(paths)])
      .map((section) => ({
        ...section,
        span: spanOf(runs, section),
        charts: section.charts
          .map((kind) => ({
            ...kind,
            lines: linesOf(runs, kind.path, { ...section, smoothing }),
          }))
          .filter(({ lines }) => lines.length > 0),
      }))
      .filter(({ charts }) => charts.length > 0);
  }, [runs, smoothing]);

  if (sections.length === 0)
    return <p class="empty">There are no steps to show.</p>;
  return (
    <>
      {sections.map(({ title, supervised, span, charts }) => (
        <section key={title} class="stack">
          <h2>{title}</h2>
          <div class="charts">
            {charts.map((chart) => (
              <Chart
                key={chart.path}
                {...chart}
                span={span}
                cited={!supervised && cited.includes(chart.path)}
                cursor={cursor.supervised === supervised ? cursor.step : null}
                onHover={(step) => setCursor({ step, supervised })}
                onZoom={(from, to) =>
                  supervised || location.assign(linkWith({ from, to }))
                }
                onOpen={supervised ? undefined : open}
              />
            ))}
          </div>
        </section>
      ))}
    </>
  );
}

function spanOf(runs: RunSeries[], { supervised }: Section): [number, number] {
  const ends = runs
    .flatMap(({ metrics, evals, sft }) =>
      supervised ? [sft] : [metrics, evals],
    )
    .flatMap((series) =>
      [series?.steps[0] ?? [], series?.steps.at(-1) ?? []].flat(),
    );
  const first = Math.min(...ends);
  return [first, Math.max(first + 1, ...ends)];
}
