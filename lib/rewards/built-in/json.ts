/** The `json` reward. A user's schema may never end, so it has its own process. */

import { isDeepStrictEqual } from "node:util";
import type { ValidateFunction } from "ajv";
import { isSafeNumber, parse } from "lossless-json";
import { isMapping, nestsDeeperThan, show } from "../../data/values.ts";
import { InputError, messageOf } from "../../errors.ts";
import type { SettingsOf } from "../../job/sections/rewards.ts";
import { jsonIn } from "../../json.ts";
import { validatorOf } from "../../json-schema.ts";
import {
  afterThinking,
  CUT_OFF,
  fencedBlocks,
  lastTag,
  NO_GOLD,
} from "../answers.ts";
import type { RewardInput, Verdict } from "../define.ts";

/** Validating and comparing both recurse. */
const MAX_DEPTH = 100;

export function json(
  { reply, finished, gold, row }: RewardInput,
  { schema = {}, schemaColumn, matchGold }: SettingsOf<"json">,
): Verdict {
  const validators = [validator(schema, true)];
  if (matchGold && gold === null) return NO_GOLD;
  if (!finished) return CUT_OFF;
  if (schemaColumn)
    validators.push(validator(schemaIn(row, schemaColumn), false));

  const text = jsonTextOf(afterThinking(reply));
  if (text === undefined) {
    return { score: 0, parts: { valid: 0 }, reason: "not JSON" };
  }
  const parts = { valid: 1 };
  const value: unknown = JSON.parse(text);
  if (nestsDeeperThan(MAX_DEPTH, value)) {
    return { score: 0, parts, reason: "nested too deeply" };
  }
  const unmet = validators.find((fits) => !fits(value))?.errors?.[0];
  if (unmet) {
    return { score: 0, parts, reason: `does not fit ${unmet.schemaPath}` };
  }
  if (!matchGold) return { score: 1, parts };
  if (!isJson(gold ?? "")) {
    throw new InputError(`the gold ${show(gold)} is not JSON.`);
  }
  const right = isDeepStrictEqual(exactly(text), exactly(gold ?? ""));
  return { score: right, parts, answer: JSON.stringify(value, sorted) };
}

/** The whole reply, or else its `<answer>` or its last code block. */
function jsonTextOf(reply: string): string | undefined {
  const answer = lastTag(reply) ?? reply;
  const block = fencedBlocks(answer).at(-1)?.code ?? "";
  return [reply, answer, block].map((text) => text.trim()).find(isJson);
}

function isJson(text: string): boolean {
  return jsonIn(text) !== undefined;
}

/** A number that a double would round keeps its digits. */
function exactly(text: string): unknown {
  return parse(text, null, {
    parseNumber: (digits) =>
      isSafeNumber(digits) ? Number(digits) + 0 : Object(digits),
    onDuplicateKey: ({ newValue }) => newValue,
  });
}

function sorted(_: string, value: unknown): unknown {
  if (!isMapping(value)) return value;
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries);
}

function schemaIn(row: RewardInput["row"], column: string): object {
  const cell = row[column];
  const schema = typeof cell === "string" ? jsonIn(cell) : cell;
  if (isMapping(schema)) return schema;
  throw new InputError(
    `the column ${show(column)} must hold a JSON Schema, not ${show(cell)}.`,
  );
}

/** `strict` refuses an unknown keyword, which in a job is likely a slip. */
function validator(schema: object, strict: boolean): ValidateFunction {
  try {
    return validatorOf(schema, strict);
  } catch (error) {
    throw new InputError(`its schema is not valid: ${messageOf(error)}.`);
  }
}
