/** Groups and grades as protobuf messages, and back, with nothing changed. */

import { LRUCache } from "lru-cache";
import { z } from "zod";
import { isMapping, nestsDeeperThan } from "../data/values.ts";
import { InputError, messageOf } from "../errors.ts";
import { type Job, jobSchema } from "../job/schema.ts";
import { checkJson } from "../model/json-file.ts";
import type { Grade, GradeRequest } from "../rewards/grading.ts";
import {
  type ProgramResult,
  programSchema,
  STATUSES,
  type WholeProgram,
} from "../sandbox/program.ts";
import type * as wire from "./generated/cohort/v1/grader.ts";

const MAX_NESTING = 256;
/** Half of a surrogate pair, or a byte order mark that a decoder would drop. */
const FRAGILE = /\p{Surrogate}|^\uFEFF/u;

const messages = z.array(
  z.looseObject({ role: z.string(), content: z.string() }),
);

const episodeSchema = z.strictObject({
  transcript: messages,
  rewards: z.record(z.string(), z.number().nullable()),
});

const rowSchema = z.strictObject({
  messages: messages.default([]),
  gold: z.string().nullable().default(null),
  // Not a record, which would be copied without a column named `__proto__`.
  columns: z.custom<Record<string, unknown>>(isMapping).default({}),
  place: z.string().default(""),
});

type GroupToGrade = Pick<
  GradeRequest,
  "group" | "step" | "steps" | "row" | "replies"
>;

export function encodeGroup({
  group,
  step,
  steps,
  row,
  replies,
}: GroupToGrade): wire.Group {
  return {
    id: group,
    step,
    steps,
    rowJson: JSON.stringify(row),
    replies: replies.map(({ text, finished, ids, episode }) => ({
      text: encodeText(text),
      finished,
      tokens: ids && { ids },
      episodeJson: episode && JSON.stringify(episode),
    })),
  };
}

export function decodeGroup(group: wire.Group, index: number): GroupToGrade {
  return {
    group: group.id,
    step: group.step,
    ...(group.steps !== undefined && { steps: group.steps }),
    row: parse(`groups[${index}].row_json`, group.rowJson, rowSchema),
    replies: group.replies.map(({ text, finished, tokens, episodeJson }) => ({
      text: decodeText(text),
      finished,
      ...(tokens && { ids: tokens.ids }),
      ...(episodeJson !== undefined && {
        episode: parse(
          `groups[${index}]: episode_json`,
          episodeJson,
          episodeSchema,
        ),
      }),
    })),
  };
}

/** A job's rewards come with each of its calls. */
const knownRewards = new LRUCache<string, Job["rewards"]>({
  max: 256,
  maxEntrySize: 16_384,
  sizeCalculation: (_, json) => json.length,
  memoMethod: (json) => parse("rewards_json", json, jobSchema.shape.rewards),
});

export function decodeRewards(json: string): Job["rewards"] {
  return knownRewards.memo(json);
}

export function encodeGrade(grade: Grade): wire.Grade {
  return {
    reward: grade.reward ?? undefined,
    parts: Object.entries(grade.parts).map(([name, score]) => ({
      name: encodeText(name),
      score: score ?? undefined,
    })),
    correct: grade.correct,
    error: grade.error === undefined ? undefined : encodeText(grade.error),
    reasons: Object.entries(grade.reasons ?? {}).map(([reward, text]) => ({
      reward: encodeText(reward),
      text: encodeText(text),
    })),
    answer: grade.answer === undefined ? undefined : encodeText(grade.answer),
  };
}

export function decodeGrade(grade: wire.Grade): Grade {
  const reasons = grade.reasons.map(({ reward, text }) =>
    [reward, text].map(decodeText),
  );
  return {
    reward: grade.reward ?? null,
    parts: Object.fromEntries(
      grade.parts.map(({ name, score }) => [decodeText(name), score ?? null]),
    ),
    correct: grade.correct,
    ...(grade.error && { error: decodeText(grade.error) }),
    ...(reasons.length > 0 && { reasons: Object.fromEntries(reasons) }),
    ...(grade.answer && { answer: decodeText(grade.answer) }),
  };
}

export function decodeProgram(json: string): WholeProgram {
  return parse("program_json", json, programSchema);
}

export function encodeResult(result: ProgramResult): wire.RunProgramResponse {
  const { stdout, stderr } = result;
  return { ...result, stdout: encodeText(stdout), stderr: encodeText(stderr) };
}

export function decodeResult(result: wire.RunProgramResponse): ProgramResult {
  return {
    status: STATUSES.find((status) => status === result.status) ?? "failed",
    testsPassed: result.testsPassed,
    stdout: decodeText(result.stdout),
    stderr: decodeText(result.stderr),
  };
}

function encodeText(text: string): wire.Text {
  return {
    encoding: FRAGILE.test(text)
      ? { $case: "utf16", value: Buffer.from(text, "utf16le") }
      : { $case: "plain", value: text },
  };
}

function decodeText(text: wire.Text | undefined): string {
  const encoding = text?.encoding;
  return encoding?.$case === "utf16"
    ? Buffer.from(encoding.value).toString("utf16le")
    : (encoding?.value ?? "");
}

function parse<T>(field: string, json: string, schema: z.ZodType<T>): T {
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch (error) {
    throw new InputError(`${field} is not JSON: ${messageOf(error)}`);
  }
  if (nestsDeeperThan(MAX_NESTING, value)) {
    throw new InputError(`${field} nests more than ${MAX_NESTING} deep.`);
  }
  return checkJson(field, value, schema);
}
