/** What all the charts share: smoothing, the range of steps, and the key to their lines. */

import type { JSX } from "preact";
import { NumberField } from "../parts/number-field.tsx";
import { changeQuery, linkWith } from "../route.ts";
import { colourOf } from "./lines.ts";

export function Controls(props: {
  from?: number;
  to?: number;
  all: boolean;
  /** Whether there is one run. */
  alone: boolean;
  smoothing: number;
  setSmoothing(weight: number): void;
}): JSX.Element {
  const { from, to, all, alone, smoothing } = props;
  const bound = (name: "from" | "to", label: string): JSX.Element => (
    <NumberField
      label={`The ${label} step to show`}
      placeholder={label}
      min={0}
      value={props[name]}
      onChange={(step) => changeQuery({ [name]: step })}
    />
  );
  return (
    <div class="row controls">
      <label>
        Smoothing
        <input
          type="range"
          min={0}
          max={0.95}
          step={0.05}
          value={smoothing}
          onInput={(event) =>
            props.setSmoothing(event.currentTarget.valueAsNumber)
          }
        />
      </label>
      <span class="row tight">
        Steps {bound("from", "first")} to {bound("to", "last")}
        {(from ?? to) !== undefined && (
          <a href={linkWith({ from: null, to: null })}>Show all</a>
        )}
      </span>
      <label>
        <input
          type="checkbox"
          checked={all}
          onChange={() => changeQuery({ metrics: all ? null : "all" })}
        />
        Every metric
      </label>
      <span class="spacer" />
      <span class="muted wide-only">
        Drag to zoom{alone && ", click for a step's replies"}
      </span>
      <span>
        <span class="swatch" style={{ color: alone ? colourOf(0) : "" }} />
        training
      </span>
      <span>
        <span
          class="swatch held-out"
          style={{ color: alone ? colourOf(1) : "" }}
        />
        held out
      </span>
    </div>
  );
}
