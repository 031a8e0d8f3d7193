/** A chat's chunks as server-sent events, in OpenAI's framing. */

import { PassThrough } from "node:stream";
import type { FastifyReply } from "fastify";
import { type ChatChunk, openAiError } from "../../../lib/api/chat.ts";
import { asRefusal } from "../refusals.ts";

/** A reply is short enough to buffer, so a client that stops reading holds no model. */
export async function sendStream(
  reply: FastifyReply,
  chunks: AsyncIterable<ChatChunk>,
  withUsage: boolean,
  plain: (text: string) => string,
): Promise<void> {
  const events = new PassThrough();
  const send = (data: string): boolean => events.write(`data: ${data}\n\n`);
  reply
    .type("text/event-stream; charset=utf-8")
    .header("x-accel-buffering", "no")
    .send(events);
  try {
    for await (const chunk of chunks) {
      if (withUsage || !chunk.usage) send(JSON.stringify(chunk));
    }
    send("[DONE]");
  } catch (error) {
    reply.log.error({ err: error }, "A chat failed");
    send(JSON.stringify(openAiError(asRefusal(error, plain).problem)));
  }
  events.end();
}
