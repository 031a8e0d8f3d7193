/** Every chart that has something to show, by section, with one cursor for all. */

import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { linkWith } from "../route.ts";
import { Chart } from "./chart.tsx";
import { type ChartKind, type Section, sectionsFor } from "./charts.ts";
import { type Line, linesOf, type RunSeries } from "./lines.ts";

interface Filled extends Section {
  span: [number, number];
  charts: (ChartKind & { lines: Line[] })[];
  /** The titles of those that are 0 throughout, and so are not drawn. */
  zeros: string[];
}

export function ChartGrid(props: {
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
  const sections = useMemo(() => filled(runs, smoothing), [runs, smoothing]);
  if (sections.length === 0) {
    return <p class="empty">There are no steps to show.</p>;
  }
  return (
    <>
      {sections.map(({ title, supervised, span, charts, zeros }) => (
        <section key={title} class="stack">
          <div class="row">
            <h2 class="spacer">{title}</h2>
            {zeros.length > 0 && (
              <span class="muted small">0 throughout: {zeros.join(", ")}</span>
            )}
          </div>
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

function filled(runs: RunSeries[], smoothing: number): Filled[] {
  const paths = runs.flatMap(({ metrics, evals }) =>
    Object.keys({ ...metrics.curves, ...evals.curves }),
  );
  return sectionsFor([...new Set(paths)]).flatMap((section) => {
    const { supervised } = section;
    const known = section.charts.flatMap((kind) => {
      const drawing = { supervised, smoothing: kind.steady ? 0 : smoothing };
      const lines = linesOf(runs, kind.path, drawing);
      return lines.length > 0 ? { ...kind, lines } : [];
    });
    if (known.length === 0) return [];
    // A reward of 0 throughout is the news.
    const zeros = known.filter(
      ({ path, lines }) => path !== "reward" && lines.every(isZero),
    );
    return {
      ...section,
      span: spanOf(runs, section),
      charts: known.filter((chart) => !zeros.includes(chart)),
      zeros: zeros.map(({ title }) => title),
    };
  });
}

function isZero({ min, max }: Line): boolean {
  return !min.some(Boolean) && !max.some(Boolean);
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
