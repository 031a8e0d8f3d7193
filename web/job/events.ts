/** Follows a job's events, which tell its views when to load again. */

import { useEffect, useRef, useState } from "preact/hooks";
import type { ApiEvent } from "../../lib/api/schemas.ts";
import { jobPath } from "../api/requests.ts";
import { sleep } from "../api/resource.ts";
import { stream } from "../api/streams.ts";

export interface Happenings {
  /** Rises with every event. */
  version: number;
  /** The newest events that are not steps, oldest first. */
  log: { id: number; event: ApiEvent }[];
}

const LOG_LENGTH = 200;
const RECONNECT_MS = 2000;

/** A stream ends with its job, so a change of `over` opens another. */
export function useEvents(id: string, over: boolean): Happenings {
  const [seen, setSeen] = useState<Happenings>({ version: 0, log: [] });
  const lastId = useRef<string | undefined>(undefined);
  // A browser has six connections to a server, which tabs out of sight would use up.
  const hidden = useHidden();

  useEffect(() => {
    if (hidden) return;
    const stop = new AbortController();
    async function follow(): Promise<void> {
      const messages = stream(jobPath(id, "events"), {
        query: { from: "recent" },
        headers: lastId.current ? { "last-event-id": lastId.current } : {},
        signal: stop.signal,
      });
      for await (const message of messages) {
        const event: ApiEvent = JSON.parse(message.data);
        if (event.type === "end") return stop.abort();
        lastId.current = message.id;
        setSeen((before) => withEvent(before, event));
      }
    }
    async function keepFollowing(): Promise<void> {
      while (!stop.signal.aborted) {
        // The job is polled too, and that reports what is wrong.
        await follow().catch(() => {});
        await sleep(RECONNECT_MS);
      }
    }
    keepFollowing();
    return () => stop.abort();
  }, [id, over, hidden]);

  return seen;
}

function withEvent({ version, log }: Happenings, event: ApiEvent): Happenings {
  const routine = event.type === "step" || event.type === "sft";
  return {
    version: version + 1,
    log: routine ? log : [...log, { id: version, event }].slice(-LOG_LENGTH),
  };
}

function useHidden(): boolean {
  const [hidden, setHidden] = useState(document.hidden);
  useEffect(() => {
    const follow = (): void => setHidden(document.hidden);
    document.addEventListener("visibilitychange", follow);
    return () => document.removeEventListener("visibilitychange", follow);
  }, []);
  return hidden;
}
