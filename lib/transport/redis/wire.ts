/**
 * Messages as they lie in Redis: JSON, with a group's numbers beside it as bytes.
 * Printing and parsing thousands of decimals would cost more than the rest of its
 * trip. A decoder gives null for what is not a message of its kind.
 */

import { z } from "zod";
import { sum } from "../../arrays.ts";
import type { GradedReply, Group, Outcome, Rollout } from "../messages.ts";
import { type Member, SERVICES } from "../transport.ts";
import { Packer, TYPES, unpacker } from "./packing.ts";

export interface EncodedOutcome {
  data: string;
  numbers: Buffer;
}

const numbers = z.array(z.number());
const counts = z.array(z.int().min(0));
const packed = z.tuple([z.enum(TYPES), z.int(), z.int()]);
const packedWhole = z.tuple([z.enum(["u8", "u32"]), z.int(), z.int()]);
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
  ids: packedWhole,
  mask: packedWhole,
  logprobs: packed,
  actions: counts.optional(),
  segments: counts.optional(),
  finished: z.boolean(),
  text: z.string(),
  transcript: z.array(z.looseObject({ role: z.string() })).optional(),
  grade: z.looseObject({
    reward: z.number().nullable(),
    parts: z.record(z.string(), z.number().nullable()),
    correct: z.boolean(),
    reasons: z.record(z.string(), z.string()).optional(),
    answer: z.string().optional(),
    error: z.string().optional(),
  }),
});

const outcome = z.discriminatedUnion("type", [
  z.looseObject({
    ...ticket,
    type: z.literal("group"),
    promptIds: packedWhole,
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

export function encodeOutcome(message: Outcome): EncodedOutcome {
  const packer = new Packer();
  const data = JSON.stringify(
    message.type === "group"
      ? withLists(message, (list) => packer.add(list))
      : message,
  );
  return { data, numbers: packer.bytes() };
}

export function decodeOutcome({
  data,
  numbers,
}: EncodedOutcome): Outcome | null {
  return orNull(() => {
    const message = outcome.parse(JSON.parse(data));
    if (message.type !== "group") return message;
    const group = withLists(message, unpacker(numbers)) as Group;
    return group.replies.every(addsUp) ? group : null;
  }) as Outcome | null;
}

export function decodeRollout(text: string): Rollout | null {
  return orNull(() => rollout.parse(JSON.parse(text))) as Rollout | null;
}

export function decodeMember(text: string): Member | null {
  return orNull(() => member.parse(JSON.parse(text))) as Member | null;
}

/** Lists that disagree would put a log-prob on another token. */
function addsUp(graded: GradedReply): boolean {
  const { ids, mask, logprobs, actions, segments } = graded;
  const chosen = logprobs.length;
  return (
    mask.length === ids.length &&
    mask.every((bit) => bit <= 1) &&
    sum(mask) === chosen &&
    sum(actions ?? [chosen]) === chosen &&
    sum(segments ?? [ids.length]) === ids.length
  );
}

/** A group with each of its long lists of numbers converted. */
function withLists<List>(
  group: {
    promptIds: List;
    replies: Record<"ids" | "mask" | "logprobs", List>[];
  },
  convert: (list: List) => unknown,
): object {
  return {
    ...group,
    promptIds: convert(group.promptIds),
    replies: group.replies.map((graded) => ({
      ...graded,
      ids: convert(graded.ids),
      mask: convert(graded.mask),
      logprobs: convert(graded.logprobs),
    })),
  };
}

function orNull(read: () => unknown): unknown {
  try {
    return read();
  } catch {
    return null;
  }
}
