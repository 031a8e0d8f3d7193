/** Server-sent events over `fetch`, since `EventSource` cannot send a token. */

import type { EventSourceMessage } from "eventsource-parser";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { type Call, send } from "./requests.ts";

export async function* stream(
  path: string,
  call: Call,
): AsyncGenerator<EventSourceMessage> {
  const { body } = await send(path, call);
  const reader = body
    ?.pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .getReader();
  // Safari cannot iterate over a stream.
  for (
    let read = await reader?.read();
    read?.value;
    read = await reader?.read()
  ) {
    yield read.value;
  }
}
