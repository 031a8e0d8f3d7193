/**
 * One step's groups, out of a `samples.jsonl` that may hold gigabytes. Its lines
 * are in the order of their steps, with a step's evaluation after its training, so
 * the first is found by halving.
 */

import type { z } from "zod";
import type { GroupDigest, GroupsQuery } from "../../lib/api/exploring.ts";
import { sampleSchema } from "../../lib/api/measures.ts";
import type { LogPage } from "../../lib/api/schemas.ts";
import type { OpenFile } from "../../lib/open-file.ts";
import {
  type LogLine,
  lineAt,
  linesFrom,
  withLog,
} from "../../lib/runs/log-file.ts";
import { cursorAt, offsetOf } from "./log-cursors.ts";
import { parseLine } from "./log-pages.ts";

/** A page ends with the group that passes this, even if it is short of its limit. */
const PAGE_BYTES = 2 ** 23;
const PROBE_BYTES = 2 ** 14;
const PROMPT_CHARACTERS = 300;

const replySchema = sampleSchema.pick({
  step: true,
  sftSteps: true,
  split: true,
  group: true,
  place: true,
  prompt: true,
  reward: true,
  correct: true,
});

type Reply = z.output<typeof replySchema>;

export function readGroups(
  file: string,
  query: GroupsQuery,
): LogPage<GroupDigest> {
  return withLog(file, (log) => {
    const wanted = rankOf(query);
    const { cursor, limit } = query;
    const from =
      cursor === undefined ? justBefore(log, wanted) : offsetOf(cursor, log);
    const items: GroupDigest[] = [];
    let unreadable = 0;
    for (const { text, start } of everyLine(log, from)) {
      const reply = parseLine(text, replySchema);
      if (!reply) {
        if (items.length > 0) unreadable++;
        continue;
      }
      if (rankOf(reply) < wanted) continue;
      if (rankOf(reply) > wanted) break;
      let digest = items.at(-1);
      if (digest?.group !== reply.group) {
        const here = start > 0 ? cursorAt(start, log) : null;
        if (digest && (items.length === limit || start - from > PAGE_BYTES)) {
          return { items, next: here, unreadable };
        }
        digest = emptyDigest(reply, here);
        items.push(digest);
      }
      digest.rewards.push(reply.reward);
      digest.correct += Number(reply.correct);
    }
    return { items, next: null, unreadable };
  });
}

function rankOf({ step, split }: Pick<Reply, "step" | "split">): number {
  return 2 * step + Number(split === "eval");
}

/** The start of a line, at or a little before the first of this rank. */
function justBefore(log: OpenFile, rank: number): number {
  let [low, high] = [0, log.size];
  while (high - low > PROBE_BYTES) {
    const middle = Math.floor((low + high) / 2);
    const probed = replyAfter(log, middle);
    if (probed && rankOf(probed.reply) < rank) low = probed.end;
    else high = middle;
  }
  return low;
}

function replyAfter(
  log: OpenFile,
  offset: number,
): { reply: Reply; end: number } | null {
  const start = lineAt(log, offset)?.end ?? log.size;
  for (const { text, end } of everyLine(log, start, PROBE_BYTES)) {
    const reply = parseLine(text, replySchema);
    if (reply) return { reply, end };
  }
  return null;
}

function* everyLine(
  log: OpenFile,
  from: number,
  chunkBytes?: number,
): Generator<LogLine> {
  for (let offset = from, before = -1; offset > before; ) {
    before = offset;
    for (const line of linesFrom(log, offset, chunkBytes)) {
      offset = line.end;
      yield line;
    }
  }
}

function emptyDigest(reply: Reply, samples: string | null): GroupDigest {
  const { group, sftSteps, place } = reply;
  // A cut between the halves of a character would leave one of them.
  const prompt = reply.prompt
    .slice(0, PROMPT_CHARACTERS)
    .replace(/\p{Surrogate}$/u, "");
  return { group, sftSteps, place, prompt, rewards: [], correct: 0, samples };
}
