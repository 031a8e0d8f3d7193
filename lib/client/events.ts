/** A job's server-sent events as one sequence, however often the connection breaks. */

import { createParser, type EventSourceMessage } from "eventsource-parser";
import type { ApiEvent } from "../api/schemas.ts";
import type { Connection, Reply } from "./connection.ts";
import type { Retries } from "./retries.ts";

/** `id` is what to give as `after`, to go on from this event. */
export type JobEvent = ApiEvent & { id: string | undefined };

interface EventStream {
  job: string;
  after: string | undefined;
  signal: AbortSignal | undefined;
  /** For the first connection, which may be to a wrong URL, and for later ones. */
  connecting: Retries;
  reconnecting: Retries;
}

const MAX_EVENT_LENGTH = 2 ** 24;

export async function* followEvents(
  connection: Connection,
  { job, after, signal, connecting, reconnecting }: EventStream,
): AsyncGenerator<JobEvent> {
  let last = after;
  const open = (): Promise<Reply> =>
    connection.send({
      path: ["jobs", job, "events"],
      headers: { accept: "text/event-stream", "last-event-id": last },
      signal,
    });
  for (let retries = connecting; ; retries = reconnecting) {
    const reply = await retries.run(open);
    try {
      for await (const messages of messagesOf(connection, reply)) {
        // A keep-alive counts too: a queued job may have nothing to say for hours.
        reconnecting.progressed();
        for (const { id, data } of messages) {
          const event = parseEvent(connection, reply, data);
          last = id || last;
          yield { ...event, id: last };
          if (event.type === "end") return;
          signal?.throwIfAborted();
        }
      }
      throw connection.broken("it closed the stream of events");
    } catch (error) {
      await reconnecting.after(error);
    }
  }
}

/** What each chunk completes. An event that a break cuts short is never seen. */
async function* messagesOf(
  connection: Connection,
  reply: Reply,
): AsyncGenerator<EventSourceMessage[]> {
  if (!reply.header("content-type")?.startsWith("text/event-stream")) {
    throw connection.unexpected(reply, "but not with events. Check the URL");
  }
  const messages: EventSourceMessage[] = [];
  const decoder = new TextDecoder();
  const parser = createParser({
    maxBufferSize: MAX_EVENT_LENGTH,
    onEvent: (message) => messages.push(message),
    onError({ type }): void {
      if (type !== "max-buffer-size-exceeded") return;
      throw connection.unexpected(reply, "with an event that has no end");
    },
  });
  for await (const chunk of reply.chunks) {
    parser.feed(decoder.decode(chunk, { stream: true }));
    yield messages.splice(0);
  }
}

function parseEvent(
  connection: Connection,
  reply: Reply,
  data: string,
): ApiEvent {
  try {
    const event = JSON.parse(data);
    if (typeof event.type === "string") return event;
  } catch {
    // Reported below, as any other stranger's event is.
  }
  throw connection.unexpected(reply, "with an event that is not the API's");
}
