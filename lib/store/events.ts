/** What a job's watchers are told: its statuses, with its learners' events between. */

import { appendFileSync, existsSync } from "node:fs";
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
  // The first newline ends any line that a full disk or a kill left torn.
  appendFileSync(historyFile(history, sequence), `\n${JSON.stringify(kept)}\n`);
}

/** Some of the events after `cursor`, each with its own. Empty if there are none. */
export function readEvents(
  history: string,
  { sequence, offset }: EventCursor,
): { event: JobEvent; cursor: EventCursor }[] {
  // Asked first, so that what is written before the next status is not missed.
  const superseded = existsSync(historyFile(history, sequence + 1));
  const bytes = readRange(historyFile(history, sequence), offset, READ_BYTES);
  const events: ReturnType<typeof readEvents> = [];
  let start = 0;
  for (let end; (end = bytes.indexOf("\n", start)) >= 0; start = end + 1) {
    const value = parseLine(bytes.toString("utf8", start, end));
    if (!value) continue;
    const event = offset + start === 0 ? { type: "status", ...value } : value;
    const cursor = { sequence, offset: offset + end + 1 };
    events.push({ event: event as JobEvent, cursor });
  }
  return events.length === 0 && superseded
    ? readEvents(history, { sequence: sequence + 1, offset: 0 })
    : events;
}

function parseLine(line: string): object | null {
  try {
    return line.startsWith("{") ? JSON.parse(line) : null;
  } catch {
    return null;
  }
}
