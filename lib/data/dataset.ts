/** A job's rows, read whole and checked before the first step. */

import type { Message } from "../model/tokenizer.ts";

export interface Row {
  /** The prompt, with the job's system message if the file gave text. */
  messages: Message[];
  /** The right answer, with every digit that the file had. */
  gold: string | null;
  /** The row as the file has it. A number that a double would round is text. */
  columns: Record<string, unknown>;
  /** For messages, such as "problems.jsonl, line 40". */
  place: string;
}

export interface Dataset {
  train: Row[];
  /** Empty when the job has no `data.eval`. */
  eval: Row[];
  /** SHA-256 of the rows' contents, however and wherever they were saved. */
  hash: string;
}
