/** Servers on loopback for rewards to call. The chat one is a stand-in for OpenAI's. */

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { z } from "zod";

/** `answer` gives a body, or a status with a body and headers, or never settles. */
export async function serving(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const seen = { method, url, headers, body: await json(request) };
    requests.push(seen);
    const result = await answer(seen);
    const {
      status = 200,
      body = result,
      sent = {},
    } = result.status ? result : {};
    response.writeHead(status, { "content-type": "application/json", ...sent });
    response.end(typeof body === "string" ? body : JSON.stringify(body));
  }).listen(0, "127.0.0.1");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    requests,
    close,
  };
}

const chatRequest = z.strictObject({
  model: z.string(),
  messages: z.array(
    z.strictObject({ role: z.enum(["system", "user"]), content: z.string() }),
  ),
  max_completion_tokens: z.int().positive(),
  temperature: z.number().min(0).max(2).optional(),
});

/** `say` is given what is to be judged, and gives the judge's text or a status. */
export function chatServer(say) {
  return serving(async ({ method, url, body }) => {
    const { error } = chatRequest.safeParse(body);
    if (error || `${method} ${url}` !== "POST /v1/chat/completions") {
      return { status: 400, body: { error: { message: `${url} ${error}` } } };
    }
    const content = await say(JSON.parse(body.messages[1].content));
    if (content.status) return content;
    const message = { role: "assistant", content };
    const finish_reason = content.endsWith("…") ? "length" : "stop";
    return {
      object: "chat.completion",
      choices: [{ index: 0, message, finish_reason }],
    };
  });
}
