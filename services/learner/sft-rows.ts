/** The supervised stage's rows, all known to be usable before its first step. */

import { forEachRow, Pace } from "../../lib/data/pace.ts";
import { picked, type Row, type Rows } from "../../lib/data/rows.ts";
import type { Sequence } from "../../lib/engine/engine.ts";
import { demonstrationOf } from "../../lib/environments/tools/demonstration.ts";
import {
  type ToolFormat,
  toolFormatOf,
} from "../../lib/environments/tools/formats.ts";
import { InputError } from "../../lib/errors.ts";
import type { Job } from "../../lib/job/schema.ts";
import type { Tokenizer } from "../../lib/model/tokenizer.ts";
import { type OnEvent, progressTo } from "../../lib/telemetry/events.ts";

export interface SftRows {
  /** The rows that fit. */
  rows: Rows;
  /** How many were too long. */
  skipped: number;
  encode(row: Row): Sequence;
}

type Encoder = Pick<Tokenizer, "encode" | "encodeSupervised" | "renderChat">;

/** Nearly all text has fewer characters to a token than this. */
const CHARACTERS = 6;
/** More tokens than cutting a text short can add to it. */
const CUT_TOKENS = 64;

/** Null for a job without `sft`. */
export async function fitSftRows(
  { sft, data }: Job,
  rows: Rows,
  tokenizer: Encoder,
  context: number,
  onEvent: OnEvent,
  signal?: AbortSignal,
): Promise<SftRows | null> {
  if (!sft) return null;
  const limit = Math.min(sft.maxTokens ?? context, context);
  const maySkip = limit === sft.maxTokens || data.tooLong === "skip";
  const format = toolFormatOf(tokenizer);
  const encode = (row: Row): Sequence =>
    encodeRow(tokenizer, format, row, sft.loss);

  const fitting: number[] = [];
  const onProgress = progressTo(onEvent);
  const pace = new Pace("Reading the SFT rows", { signal, onProgress });
  await forEachRow(rows, pace, (row, index) => {
    const hopeless = maySkip && isFarOver(tokenizer, row, limit);
    const tokens = hopeless ? Infinity : encode(row).ids.length;
    if (tokens <= limit) {
      fitting.push(index);
    } else if (!maySkip) {
      throw new InputError(
        `${row.place}: the row has ${tokens} tokens, but the context is ${context}. Shorten it, or set sft.maxTokens to leave such rows out.`,
      );
    }
  });

  if (fitting.length === 0) {
    throw new InputError(
      `Every row of sft.data has more than ${limit} tokens. Raise ${limit === sft.maxTokens ? "sft.maxTokens" : "model.context"}, or use shorter rows.`,
    );
  }
  const skipped = rows.length - fitting.length;
  if (skipped > 0) {
    const message = `Skipping ${skipped} of ${rows.length} SFT rows that have more than ${limit} tokens.`;
    onEvent({ type: "notice", message });
  }
  return { rows: picked(rows, fitting), skipped, encode };
}

/** Tells from its start alone, since worked solutions can be many times the limit. */
function isFarOver(tokenizer: Encoder, row: Row, limit: number): boolean {
  const text = row.messages.at(-1)?.content ?? "";
  const start = text.slice(0, CHARACTERS * (limit + CUT_TOKENS));
  if (start.length === text.length) return false;
  return tokenizer.encode(start).length > limit + CUT_TOKENS;
}

function encodeRow(
  tokenizer: Encoder,
  format: ToolFormat,
  row: Row,
  on: "replies" | "text",
): Sequence {
  try {
    const { messages, tools } = demonstrationOf(row, format);
    const { ids, mask } = tokenizer.encodeSupervised(messages, on, { tools });
    if (mask.includes(1)) return { ids, mask };
    throw new InputError("the row has no tokens to train on.");
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(`${row.place}: ${error.message}`);
  }
}
