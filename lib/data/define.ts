/** What a recipe writes to make rows, or to rewrite those of a public set. */

import type { z } from "zod";

/** A row as JSON could hold it. A number that a double would round is text. */
export type Columns = Record<string, unknown>;

/** What rows are for. */
export type Split = "train" | "eval" | "sft";

export interface GeneratorRequest<Options> {
  split: Split;
  /** The source's own, or else the job's. */
  seed: number;
  options: Options;
  /** The job's `data.system`. */
  system: string | null;
  /** The file that the source's `path` names. */
  file: { name: string; text: string } | null;
}

export interface RowGenerator<Options = unknown> {
  /** Parses the source's `options`, which may be `{}`. */
  options: z.ZodType<Options>;
  /** Part of the cache's key: raise it when the same request gives other rows. */
  version?: number;
  /** The same request must give the same rows. */
  rows(request: GeneratorRequest<Options>): Iterable<Columns>;
}

/** Null drops the row. An error is reported with the row's place. */
export type Converter = (
  row: Columns,
  context: { system: string | null },
) => Columns | null;

/** Entries load on first use, so that the job's schema can list them cheaply. */
export type Lazy<Entry> = Record<string, () => Promise<Entry>>;
