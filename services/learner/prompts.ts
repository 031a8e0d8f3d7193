/** A job's prompts as token ids, all known to fit the context before step 1. */

import { type Following, forEachRow, Pace } from "../../lib/data/pace.ts";
import {
  indicesBelow,
  picked,
  type Row,
  type Rows,
  rowAt,
} from "../../lib/data/rows.ts";
import {
  type ChatEncoder,
  encodeRow,
  lengthBound,
  percentileOf,
  tokenCounts,
} from "../../lib/data/tokens.ts";
import { InputError } from "../../lib/errors.ts";
import type { Job } from "../../lib/job/schema.ts";

export interface Prompts {
  /** The rows that fit. */
  rows: Rows;
  /** The rows that `data.maxPromptTokens` or `data.tooLong: skip` left out. */
  skipped: Rows;
  /** `data.maxPromptTokens`, as a count. */
  limit: number | null;
  /** Of a reply: `sampling.maxTokens`, unless `data.tooLong` has shortened it. */
  maxTokens: number;
  /** The most tokens of prompt plus reply. */
  context: number;
  /** Refuses a prompt that leaves less than `replyTokens`, by default `maxTokens`. */
  encode(row: Row, replyTokens?: number): number[];
  /** The model's own. */
  stopIds: number[];
}

/** The most tokens of prompt plus reply, for a model made for `native`. */
export function contextOf(job: Job, native: number): number {
  const context = job.model.context ?? native;
  if (context > native) {
    throw new InputError(
      `model.context is ${context}, but ${job.model.name} was made for ${native} tokens. Lower it, or leave it out.`,
    );
  }
  const shortening = job.data.tooLong === "shorten-replies";
  if (job.sampling.maxTokens >= context && !shortening) {
    throw new InputError(
      `sampling.maxTokens is ${job.sampling.maxTokens}, which leaves no room for a prompt in a context of ${context}. Lower it.`,
    );
  }
  return context;
}

/** A `limit` stands in for the job's: held-out rows get that of the training rows. */
export async function checkPrompts(
  rows: Rows,
  job: Job,
  tokenizer: ChatEncoder,
  context: number,
  options: Following & { limit?: number | null } = {},
): Promise<Prompts> {
  const pace = new Pace("Measuring the prompts", options);
  const rule = options.limit ?? job.data.maxPromptTokens;
  const shortening = job.data.tooLong === "shorten-replies";
  const counts =
    typeof rule !== "number" && (rule || shortening)
      ? await tokenCounts(rows, tokenizer, pace)
      : null;
  const limit =
    typeof rule === "number"
      ? rule
      : rule && percentileOf(counts ?? [], rule.percentile);
  const left = shortening
    ? context - ((limit ?? percentileOf(counts ?? [], 100)) + 1)
    : Infinity;
  const maxTokens = Math.max(1, Math.min(job.sampling.maxTokens, left));
  const room = context - maxTokens;
  const tooLong = (
    row: Row,
    tokens: number,
    advice: string,
    reply = maxTokens,
  ): InputError =>
    new InputError(
      `${row.place}: the prompt has ${tokens} tokens and its reply up to ${reply}, but the context is ${context}. ${advice}`,
    );

  const most = Math.min(room, limit ?? room);
  const bound = lengthBound(tokenizer, most);
  const fits = new Uint8Array(rows.length);
  await forEachRow(rows, pace, (row, index) => {
    const tokens = counts?.[index] ?? bound(row);
    fits[index] = Number(tokens <= most);
    const wanted = tokens <= (limit ?? tokens);
    if (tokens > room && wanted && job.data.tooLong !== "skip") {
      throw tooLong(row, tokens, adviceFor(job));
    }
  });
  if (rows.length > 0 && !fits.includes(1)) {
    const row = rowAt(rows, rows.length - 1);
    const tokens = encodeRow(tokenizer, row).length;
    const advice = "No other prompt there fits either.";
    if (most === room) throw tooLong(row, tokens, advice);
    throw new InputError(
      `${row.place}: the prompt has ${tokens} tokens, but data.maxPromptTokens is ${limit}. ${advice}`,
    );
  }

  const indices = indicesBelow(rows.length);
  return {
    rows: picked(
      rows,
      indices.filter((index) => fits[index]),
    ),
    skipped: picked(
      rows,
      indices.filter((index) => !fits[index]),
    ),
    limit,
    maxTokens,
    context,
    encode(row, replyTokens = maxTokens): number[] {
      const ids = encodeRow(tokenizer, row);
      // A showcase prompt was not among the rows, and a template may repeat a message's text.
      if (ids.length + replyTokens <= context) return ids;
      throw tooLong(row, ids.length, "Shorten it.", replyTokens);
    },
    stopIds: tokenizer.stopIds,
  };
}

function adviceFor({ model }: Job): string {
  const raise = model.context === null ? "" : "raise model.context, ";
  return `Shorten it, lower sampling.maxTokens, ${raise}or set data.tooLong: skip.`;
}

/** What the user should hear of a check, in which prompts are called `kind`. */
export function* noticesOf(
  { rows, skipped, limit, maxTokens, context }: Prompts,
  job: Job,
  kind: string,
): Generator<string> {
  if (skipped.length > 0) {
    const places = [0, 1, 2].flatMap((index) => skipped.at(index)?.place ?? []);
    if (skipped.length > places.length) places.push("…");
    const cause =
      limit !== null && limit <= context - maxTokens
        ? `have more than the ${limit} tokens of data.maxPromptTokens`
        : `do not fit the context of ${context}`;
    yield `Skipping ${skipped.length} of ${rows.length + skipped.length} ${kind} prompts that ${cause}: ${places.join("; ")}`;
  }
  if (rows.length > 0 && maxTokens < job.sampling.maxTokens) {
    yield `Replies to ${kind} prompts may have ${maxTokens} tokens, which is what the context of ${context} has room for.`;
  }
}
