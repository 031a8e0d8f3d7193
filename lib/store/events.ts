/** What a job's watchers are told: its statuses, with its learners' events between. */

import {
  closeSync,
  constants,
  existsSync,
  openSync,
  writeFileSync,
} from "node:fs";
import { withFile } from "../open-file.ts";
import { type LogLine, linesFrom, parseObject } from "../runs/log-file.ts";
import type { RunEvent } from "../telemetry/events.ts";
import { historyFile, type Status } from "./history.ts";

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
  const events = withFile(historyFile(history, sequence), (log) => {
    let lines = linesFrom(log, offset);
    for (let last = lines.at(-1); last; last = lines.at(-1)) {
      const found = lines.flatMap((line) => eventIn(line, sequence));
      if (found.length > 0) return found;
      lines = linesFrom(log, last.end);
    }
    return [];
  });
  if (events.length > 0) return events;
  return superseded
    ? readEvents(history, { sequence: sequence + 1, offset: 0 })
    : [];
}

function eventIn(
  { text, start, end }: LogLine,
  sequence: number,
): ReturnType<typeof readEvents> {
  const value = parseObject(text);
  if (!value) return [];
  const event = start === 0 ? { type: "status", ...value } : value;
  return [{ event: event as JobEvent, cursor: { sequence, offset: end } }];
}
