/** What every reader of a format takes and gives. */

import type { Columns } from "../define.ts";

/** A row as its source has it, before a prompt and a gold are picked out. */
export interface RawRow {
  columns: Columns;
  place: string;
  /** For a row of CSV or TSV, what its cells were parted by. */
  delimiter?: string;
}

export interface TextFile {
  /** Stands for the file in messages. */
  name: string;
  /** Enough of the text to tell its layout by, without consuming `pieces`. */
  head: string;
  /** The whole text, with line feeds for line endings. */
  pieces: AsyncIterable<string>;
  /** Lower-case names that a column of prompts or golds may have. */
  knownColumns: ReadonlySet<string>;
}
