/** A run's history, summary and config, in the forms that W&B stores. */

import { isMapping } from "../../data/values.ts";
import { jsonIn } from "../../json.ts";
import type { Point } from "../points.ts";
import type { RunStatus } from "./api.ts";

type Row = Record<string, unknown>;
type Files = Record<string, { offset: number; content: string[] }>;

export class History {
  readonly #started: number;
  #lines: number;
  /** The newest value of each name, and so each section's last step. */
  #summary: Row;

  constructor(status: RunStatus | null, started: number) {
    const tail = [jsonIn(status?.historyTail ?? "")].flat();
    const known = [status?.summaryMetrics, ...tail].map(String).map(jsonIn);
    this.#summary = Object.assign({}, ...known.filter(isMapping));
    this.#lines = status?.historyLineCount ?? 0;
    this.#started = started;
  }

  /** Has `send` take those that are new. If it rejects, nothing has been added. */
  async add(
    points: Point[],
    send: (files: Files) => Promise<void>,
  ): Promise<void> {
    const last = (section: string): number =>
      Number(this.#summary[`${section}/step`] ?? -1);
    const rows = points
      .filter(({ section, step }) => step > last(section))
      .map((point, index) => this.#row(point, this.#lines + index));
    if (rows.length === 0) return;
    const summary = Object.assign({}, this.#summary, ...rows);
    summary._wandb = { runtime: summary._runtime };
    const file = (offset: number, lines: Row[]): Files[string] => ({
      offset,
      content: lines.map((line) => JSON.stringify(line)),
    });
    await send({
      "wandb-history.jsonl": file(this.#lines, rows),
      "wandb-summary.json": file(0, [summary]),
    });
    this.#lines += rows.length;
    this.#summary = summary;
  }

  #row({ section, step, seconds, values }: Point, line: number): Row {
    const row: Row = {
      _step: line,
      _runtime: seconds,
      _timestamp: this.#started + seconds,
      [`${section}/step`]: step,
    };
    for (const [name, value] of values) row[`${section}/${name}`] = value;
    return row;
  }
}

// The field numbers of the client's MetricRecord, and the flags of its options.
const [NAME, GLOB, STEP_METRIC, OPTIONS, SUMMARY] = [1, 2, 5, 6, 7];
const [STEP_SYNC, DEFINED] = [1, 3];

/** The options, and that each section's charts run along its own step. */
export function runConfig(options: object, sections: string[]): string {
  const m = sections.flatMap((section, index) => [
    { [NAME]: `${section}/step`, [OPTIONS]: [DEFINED], [SUMMARY]: [] },
    {
      [GLOB]: `${section}/*`,
      // The entry above, counted from 1.
      [STEP_METRIC]: 2 * index + 1,
      [OPTIONS]: [STEP_SYNC],
      [SUMMARY]: [],
    },
  ]);
  // W&B's client takes a run without `t` for one that has not started.
  const entries = Object.entries({ ...options, _wandb: { m, t: {} } });
  return JSON.stringify(
    Object.fromEntries(entries.map(([key, value]) => [key, { value }])),
  );
}
