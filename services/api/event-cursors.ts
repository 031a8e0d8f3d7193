/** Where in a job's history an event stream starts. */

import { statSync } from "node:fs";
import { lineAt, withLog } from "../../lib/runs/log-file.ts";
import { BEFORE_EVENTS, type EventCursor } from "../../lib/store/events.ts";
import { historyFile } from "../../lib/store/history.ts";
import { invalid } from "./refusals.ts";

const RECENT_BYTES = 2 ** 18;

/** An id that was sent lies just past a line feed. Null without an id. */
export function cursorOf(
  id: string | undefined,
  history: string,
): EventCursor | null {
  if (!id) return null;
  const parts = /^([1-9]\d{0,8})-([1-9]\d{0,14})$/.exec(id);
  const [sequence, offset] = [Number(parts?.[1]), Number(parts?.[2])];
  const file = historyFile(history, sequence);
  const before = parts && withLog(file, ({ read }) => read(offset - 1, 1));
  if (before?.toString() === "\n") return { sequence, offset };
  throw invalid(
    "last-event-id",
    "Last-Event-ID is not the id of one of this job's events. Leave it out to start from the first.",
  );
}

/** Counts back from the end of the status `newest`. */
export function recentCursor(history: string, newest: number): EventCursor {
  let left = RECENT_BYTES;
  for (let sequence = newest; sequence >= 1; sequence--) {
    const file = historyFile(history, sequence);
    const { size } = statSync(file);
    if (size > left) {
      const cut = withLog(file, (log) => lineAt(log, size - left - 1));
      return { sequence, offset: cut?.end ?? 0 };
    }
    left -= size;
  }
  return BEFORE_EVENTS;
}
