/**
 * A job's history as server-sent events. An event's id is its place in the files,
 * so a stream resumes on any API, after any restart. The files are polled, since a
 * shared folder gives no notice of another machine's writes.
 */

import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type ApiEvent,
  eventSchema,
  eventsHeadersSchema,
  eventsQuerySchema,
} from "../../lib/api/schemas.ts";
import { hasCode } from "../../lib/runs/durable.ts";
import {
  BEFORE_EVENTS,
  type EventCursor,
  type JobEvent,
  readEvents,
} from "../../lib/store/events.ts";
import { isOver, readStatus } from "../../lib/store/history.ts";
import type { Api, Context } from "./context.ts";
import { cursorOf, recentCursor } from "./event-cursors.ts";
import { Refusal } from "./refusals.ts";
import { withoutPaths } from "./server-paths.ts";
import { findJob, jobParamsSchema } from "./team-jobs.ts";
import { TeamQuota } from "./team-quota.ts";

const POLL_MS = 100;

/** One frame of the stream, for the document. */
const FRAME = {
  type: "object",
  properties: {
    id: { type: "string" },
    event: { type: "string" },
    data: {
      type: "string",
      contentMediaType: "application/json",
      contentSchema: { $ref: "#/components/schemas/Event" },
    },
  },
};

export function eventsRoute(app: Api, context: Context): void {
  const { store, limits, closing } = context;
  const streams = new TeamQuota(limits.streamsPerTeam);

  app.get(
    "/v1/jobs/:id/events",
    {
      exposeHeadRoute: false,
      schema: {
        operationId: "streamEvents",
        tags: ["Results"],
        summary: "Follow a job, from its start or from `Last-Event-ID`",
        params: jobParamsSchema,
        querystring: eventsQuerySchema,
        headers: eventsHeadersSchema,
      },
      config: {
        problems: ["too-many-streams"],
        documented: {
          response: {
            200: {
              description:
                "Server-sent events until the job is over. The data of each is an `Event`, as JSON.",
              content: { "text/event-stream": { schema: FRAME } },
            },
          },
        },
      },
    },
    async (request, reply) => {
      const { team, headers, query, log } = request;
      const { id, status } = findJob(store, request);
      const history = store.historyFolder(id);
      const cursor =
        cursorOf(headers["last-event-id"], history) ??
        (query.from === "recent"
          ? recentCursor(history, status.sequence)
          : BEFORE_EVENTS);
      if (streams.isSpent(team)) {
        throw new Refusal(
          "too-many-streams",
          `A team may have ${limits.streamsPerTeam} event streams open. Close one first.`,
        );
      }
      const going = (): boolean => !closing.aborted && !reply.raw.destroyed;
      async function* stream(): AsyncGenerator<string> {
        const giveBack = streams.take(team);
        try {
          yield* frames(history, cursor, context, going);
        } catch (error) {
          // The job was deleted, which the client learns when it reconnects.
          if (hasCode(error, "ENOENT")) return;
          log.error({ err: error }, "An event stream failed");
        } finally {
          giveBack();
        }
      }
      // The next events are read only when the client has taken these.
      return reply
        .type("text/event-stream; charset=utf-8")
        .header("x-accel-buffering", "no")
        .send(Readable.from(stream(), { highWaterMark: 1 }));
    },
  );
}

async function* frames(
  history: string,
  from: EventCursor,
  context: Context,
  going: () => boolean,
): AsyncGenerator<string> {
  yield "retry: 1000\n\n";
  let cursor = from;
  let status = readStatus(history, cursor.sequence);
  let sentAt = Date.now();
  while (going()) {
    let text = "";
    const events = readEvents(history, cursor);
    for (const { event, cursor: after } of events) {
      if (event.type === "status") status = event;
      cursor = after;
      text += `id: ${after.sequence}-${after.offset}\n${frame(shown(event, context))}`;
    }
    if (events.length === 0 && isOver(status)) {
      yield frame({ type: "end", state: status.state });
      return;
    }
    const silence = (Date.now() - sentAt) / 1000;
    if (text !== "" || silence >= context.limits.heartbeatSeconds) {
      yield text || ":\n\n";
      sentAt = Date.now();
    }
    // Even with more to send, other requests get a turn.
    await sleep(events.length === 0 ? POLL_MS : 0);
  }
}

/** JSON has no raw line end, so no text in an event can start another. */
function frame(event: ApiEvent): string {
  return `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
}

function shown(stored: JobEvent, { registry }: Context): ApiEvent {
  const event = eventSchema.safeParse(stored).data;
  if (!event) {
    return { type: "notice", message: "An event here cannot be read." };
  }
  if (event.type === "notice") {
    return { ...event, message: withoutPaths(event.message, registry) };
  }
  return event.type === "status" && event.error
    ? { ...event, error: withoutPaths(event.error, registry) }
    : event;
}
