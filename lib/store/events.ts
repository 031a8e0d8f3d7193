/** What a job's watchers are told: its statuses, with its learners' events between. */

import {
  closeSync,
  constants,
  existsSync,
  openSync,
  writeFileSync,
} from "node:fs";
import type { RunEvent } from "../telemetry/events.ts";
import { historyFile, type Status } from "./history.ts";
import { readRange } from "./range.ts";

/** `start` says from which step a learner goes on. Later steps come again. */
export type LearnerEvent =
  | Exclude<RunEvent, { type: "progress" | "start" }>
  | { type: "start"; step: number; steps: number };

export type JobEvent = ({ type: "status" } & Status) | LearnerEvent;

/** Just past an event: a file of the history, and a byte in it. */
export interface EventCursor {
  sequence: number;
  offset: number;
}

export const BEFORE_EVENTS: EventCursor = { sequence: 1, offset: 0 };

const MAX_NOTICE = 8000;
const READ_BYTES = 2 ** 18;

export function appendEvent(
  history: string,
  sequence: number,
  event: LearnerEvent,
): void {
  const kept =
    event.type === "notice"
      ? { ...event, message: event.message.slice(0, MAX_NOTICE) }
      : event;
  // Never created here: a file that does not open with a status would lose the job.
  const flags = constants.O_WRONLY | constants.O_APPEND;
  const descriptor = openSync(historyFile(history, sequence), flags);
  try {
    // The first newline ends any line that a full disk or a kill left torn.
    writeFileSync(descriptor, `\n${JSON.stringify(kept)}\n`);
  } finally {
    closeSync(descriptor);
  }
}

/** Some of the events after `cursor`, each with its own. Empty if there are none. */
export function readEvents(
  history: string,
  { sequence, offset }: EventCursor,
): { event: JobEvent; cursor: EventCursor }[] {
  // Asked first, so that what is written before the next status is not missed.
  const superseded = existsSync(historyFile(history, sequence + 1));
  // A full read that holds no whole event has met a long line.
  for (let length = READ_BYTES; ; length *= 4) {
    const bytes = readRange(historyFile(history, sequence), offset, length);
    const events = eventsIn(bytes, { sequence, offset });
    if (events.length > 0) return events;
    if (bytes.length < length) break;
  }
  return superseded
    ? readEvents(history, { sequence: sequence + 1, offset: 0 })
    : [];
}

function eventsIn(
  bytes: Buffer,
  { sequence, offset }: EventCursor,
): ReturnType<typeof readEvents> {
  const events: ReturnType<typeof readEvents> = [];
  for (let start = 0; ; ) {
    const end = bytes.indexOf("\n", start);
    if (end < 0) return events;
    const value = parseLine(bytes.toString("utf8", start, end));
    const event = offset + start === 0 ? { type: "status", ...value } : value;
    const cursor = { sequence, offset: offset + end + 1 };
    if (value) events.push({ event: event as JobEvent, cursor });
    start = end + 1;
  }
}

function parseLine(line: string): object | null {
  try {
    return line.startsWith("{") ? JSON.parse(line) : null;
  } catch {
    return null;
  }
}
