/**
 * A job's prompts as token ids, all known to fit the context before step 1.
 *
 * Tokenising a large set takes seconds, and a run may use little of it. So a row
 * is tokenised when it is used, unless its size in bytes leaves its fit in doubt.
 */

import { sum } from "../../lib/arrays.ts";
import type { Row } from "../../lib/data/dataset.ts";
import { InputError } from "../../lib/errors.ts";
import type { Job } from "../../lib/job/schema.ts";
import type { Tokenizer } from "../../lib/model/tokenizer.ts";

type ChatEncoder = Pick<Tokenizer, "encodeChat" | "stopIds">;

/** More than usual chat templates add, with a default system message. */
const TEMPLATE_TOKENS = 128;

export interface Prompts {
  /** The rows that fit. */
  rows: Row[];
  /** The rows that `data.tooLong: skip` left out. */
  skipped: Row[];
  encode(row: Row): number[];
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
  if (job.sampling.maxTokens >= context) {
    throw new InputError(
      `sampling.maxTokens is ${job.sampling.maxTokens}, which leaves no room for a prompt in a context of ${context}. Lower it.`,
    );
  }
  return context;
}

export function checkPrompts(
  rows: Row[],
  job: Job,
  tokenizer: ChatEncoder,
  context: number,
): Prompts {
  const { maxTokens, ignoreStop } = job.sampling;
  const room = context - maxTokens;
  const tooLong = (row: Row, tokens: number, advice: string): InputError =>
    new InputError(
      `${row.place}: the prompt has ${tokens} tokens and its reply up to ${maxTokens}, but the context is ${context}. ${advice}`,
    );
  const raise = job.model.context === null ? "" : "raise model.context, ";
  const advice = `Shorten it, lower sampling.maxTokens, ${raise}or set data.tooLong: skip.`;

  const measure = lengthBound(tokenizer, room);
  const fitting: Row[] = [];
  const skipped: Row[] = [];
  for (const row of rows) {
    const tokens = measure(row);
    if (tokens <= room) {
      fitting.push(row);
    } else if (job.data.tooLong === "refuse") {
      throw tooLong(row, tokens, advice);
    } else if (skipped.push(row) === rows.length) {
      throw tooLong(row, tokens, "No other prompt there fits either.");
    }
  }

  return {
    rows: fitting,
    skipped,
    encode(row): number[] {
      const ids = encodeRow(tokenizer, row);
      // Only a template that repeats a message's text can beat the bound.
      if (ids.length > room) throw tooLong(row, ids.length, "Shorten it.");
      return ids;
    },
    stopIds: ignoreStop ? [] : tokenizer.stopIds,
  };
}

/** A generous guess at the longest prompt plus reply, which needs no tokenizer. */
export function longestSequence(
  rows: Row[],
  job: Job,
  context: number,
): number {
  const bytes = rows.reduce((most, row) => Math.max(most, textBytes(row)), 0);
  return Math.min(context, bytes + TEMPLATE_TOKENS + job.sampling.maxTokens);
}

/** A row has no more tokens than this, apart from those of the template. */
function textBytes({ messages }: Row): number {
  // A tokenizer may normalise first, and a few characters then grow.
  const bytes = (text: string): number =>
    Math.max(
      Buffer.byteLength(text),
      Buffer.byteLength(text.normalize("NFKC")),
    );
  return sum(messages.map(({ content }) => bytes(content)));
}

/** Gives at least a row's length in tokens, and exactly that if over `room`. */
function lengthBound(
  tokenizer: ChatEncoder,
  room: number,
): (row: Row) => number {
  // Any whole row with the same roles is longer than their template alone.
  const templates = new Map<string, number>();
  return (row) => {
    const roles = row.messages.map(({ role }) => role).join();
    const bound = (templates.get(roles) ?? Infinity) + textBytes(row);
    if (bound <= room) return bound;
    const { length } = encodeRow(tokenizer, row);
    templates.set(roles, Math.min(length, templates.get(roles) ?? length));
    return length;
  };
}

function encodeRow(tokenizer: ChatEncoder, row: Row): number[] {
  try {
    return tokenizer.encodeChat(row.messages);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(`${row.place}: ${error.message}`);
  }
}
