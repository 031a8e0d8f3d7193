/** One chart, whose caption has its values: the newest, or those at the cursor. */

import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type uPlot from "uplot";
import { count } from "../format.ts";
import type { ChartKind } from "./charts.ts";
import { type Line, nearest } from "./lines.ts";
import { dataOf, newPlot, type Pointing, shapeOf, sizeIn } from "./plot.ts";

interface Props extends ChartKind, Pointing {
  lines: Line[];
  /** The first and the last step on the axis. */
  span: [number, number];
  cursor: number | null;
  /** Whether a finding of the diagnosis cites it. */
  cited: boolean;
  onOpen?(step: number): void;
}

export function Chart(props: Props): JSX.Element {
  const { title, format, lines, span, cursor } = props;
  const parent = usePlot(props);
  const steps = lines[0]?.steps ?? [];
  const index = cursor === null ? steps.length - 1 : nearest(steps, cursor);
  const step = steps[index] ?? 0;
  const values = lines.map((line) =>
    format(
      cursor === null ? line.last : line.mean[nearest(line.steps, cursor)],
    ),
  );

  function onKeyDown(event: KeyboardEvent): void {
    const jump = event.shiftKey ? 10 : 1;
    const moves: Record<string, number> = {
      ArrowLeft: Math.max(0, index - jump),
      ArrowRight: Math.min(steps.length - 1, index + jump),
      Home: 0,
      End: steps.length - 1,
    };
    if (event.key === "Enter") props.onOpen?.(step);
    const moved = moves[event.key];
    if (moved === undefined || event.altKey) return;
    event.preventDefault();
    props.onHover(steps[moved] ?? null);
  }

  return (
    <figure class={props.cited ? "card chart cited" : "card chart"}>
      <figcaption>
        <span
          class={lines.length > 2 ? "own-row" : "spacer"}
          title={props.path}
        >
          {title}
        </span>
        {lines.map(({ label, colour, heldOut }, line) => (
          <span key={colour + label} class="value" title={label}>
            <span
              class={heldOut ? "swatch held-out" : "swatch"}
              style={{ color: colour }}
            />
            {values[line]}
          </span>
        ))}
      </figcaption>
      {cursor !== null && (
        <span class="at muted small">step {count(step)}</span>
      )}
      <div
        ref={parent}
        role="slider"
        tabIndex={0}
        aria-label={title}
        aria-valuemin={span[0]}
        aria-valuemax={span[1]}
        aria-valuenow={step}
        aria-valuetext={`Step ${step}: ${lines.map(({ label }, line) => `${label} ${values[line]}`).join(", ")}`}
        onKeyDown={onKeyDown}
        onBlur={() => props.onHover(null)}
        onClick={(event) => {
          // A tap only moves the cursor, since a finger cannot hover.
          if ((event as MouseEvent as PointerEvent).pointerType !== "touch")
            props.onOpen?.(step);
        }}
      />
    </figure>
  );
}

/** Keeps a plot in step with the props, in the element that this gives a ref for. */
function usePlot(props: Props): { current: HTMLDivElement | null } {
  const { lines, format, span, cursor } = props;
  const [min, max] = span;
  const parent = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(() => {
    const element = parent.current as HTMLDivElement;
    const made = newPlot(element, lines, format, {
      onHover: (step) => latest.current.onHover(step),
      onZoom: (from, to) => latest.current.onZoom(from, to),
    });
    const resizing = new ResizeObserver(() => made.setSize(sizeIn(element)));
    resizing.observe(element);
    plot.current = made;
    return () => {
      resizing.disconnect();
      made.destroy();
    };
  }, [shapeOf(lines)]);

  useLayoutEffect(() => {
    plot.current?.setData(dataOf(lines), false);
    plot.current?.setScale("x", { min, max });
  }, [lines, min, max]);

  useLayoutEffect(() => {
    const shown = plot.current;
    // Under the mouse, the cursor is uPlot's own, which a drag depends on.
    if (!shown || shown.over.matches(":hover")) return;
    const left = cursor === null ? -10 : shown.valToPos(cursor, "x");
    shown.setCursor({ left, top: 0 });
  }, [cursor]);

  return parent;
}
