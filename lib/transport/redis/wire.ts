/**
 * Messages as they lie in Redis: JSON, with each reply's numbers packed. Printing
 * and parsing thousands of decimals would cost more than all the rest of a trip.
 * A decoder gives null for text that is not a message of its kind.
 */

import { z } from "zod";
import type { Outcome, Rollout } from "../messages.ts";
import { type Member, SERVICES } from "../transport.ts";

/** Narrowest first. The bytes are little-endian, as on every machine that runs Cohort. */
const ARRAYS = {
  u8: Uint8Array,
  u16: Uint16Array,
  u32: Uint32Array,
  f32: Float32Array,
  f64: Float64Array,
};

/** As `TYPE:BASE64`, in the narrowest type that holds every value exactly. */
export function packNumbers(values: number[]): string {
  for (const [type, Typed] of Object.entries(ARRAYS)) {
    // Most types fail on the first value, which saves converting the rest.
    if (
      values.length > 0 &&
      !Object.is(Typed.of(values[0] ?? 0)[0], values[0])
    ) {
      continue;
    }
    const array = new Typed(values);
    if (holdsExactly(array, values)) {
      return `${type}:${Buffer.from(array.buffer).toString("base64")}`;
    }
  }
  throw new TypeError("A reply's ids, mask and log-probs must be numbers.");
}

function holdsExactly(array: ArrayLike<number>, values: number[]): boolean {
  for (let i = 0; i < values.length; i++) {
    if (!Object.is(array[i], values[i])) return false;
  }
  return true;
}

export function unpackNumbers(text: string): number[] {
  const colon = text.indexOf(":");
  const type = text.slice(0, colon);
  if (!Object.hasOwn(ARRAYS, type)) throw new TypeError("No such type.");
  const Typed = ARRAYS[type as keyof typeof ARRAYS];
  // A copy, since a Buffer need not start at a multiple of the type's size.
  const bytes = new Uint8Array(Buffer.from(text.slice(colon + 1), "base64"));
  const array = new Typed(bytes.buffer);
  const values = new Array<number>(array.length);
  for (let i = 0; i < array.length; i++) values[i] = array[i] as number;
  return values;
}

const numbers = z.array(z.number());
const packed = z.string().transform(unpackNumbers);
const line = z.looseObject({ job: z.string(), epoch: z.int() });
const ticket = {
  id: z.string(),
  issue: z.int(),
  policy: line.extend({ version: z.int() }),
};

const rollout = z.looseObject({
  ...ticket,
  request: z.looseObject({ promptIds: numbers, seeds: numbers }),
  row: z.looseObject({}),
  rewards: z.array(z.unknown()),
  alone: z.boolean(),
});

const reply = z.looseObject({
  ids: packed,
  mask: packed,
  logprobs: packed,
  finished: z.boolean(),
  text: z.string(),
  grade: z.looseObject({
    reward: z.number().nullable(),
    parts: z.record(z.string(), z.number().nullable()),
    correct: z.boolean(),
  }),
});

const outcome = z.discriminatedUnion("type", [
  z.looseObject({
    ...ticket,
    type: z.literal("group"),
    promptIds: packed,
    replies: z.array(reply),
  }),
  z.looseObject({
    ...ticket,
    type: z.literal("failure"),
    cause: z.string(),
    message: z.string(),
  }),
]);

const member = z.looseObject({
  id: z.string(),
  service: z.enum(SERVICES),
  startedAt: z.string(),
  address: z.string().nullable(),
  line: line.nullable(),
});

export function encodeOutcome(message: Outcome): string {
  if (message.type !== "group") return JSON.stringify(message);
  return JSON.stringify({
    ...message,
    promptIds: packNumbers(message.promptIds),
    replies: message.replies.map((graded) => ({
      ...graded,
      ids: packNumbers(graded.ids),
      mask: packNumbers(graded.mask),
      logprobs: packNumbers(graded.logprobs),
    })),
  });
}

export function decodeOutcome(text: string): Outcome | null {
  return decode(outcome, text) as Outcome | null;
}

export function decodeRollout(text: string): Rollout | null {
  return decode(rollout, text) as Rollout | null;
}

export function decodeMember(text: string): Member | null {
  return decode(member, text) as Member | null;
}

function decode(schema: z.ZodType, text: string): unknown {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return null;
  }
}
