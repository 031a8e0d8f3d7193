/** The real API behind a gateway that a test can make misbehave. */

import { request as forward } from "node:http";
import { CohortClient } from "../../lib/client/client.ts";
import { TOKENS } from "../api/server.ts";
import { testApi } from "../api/setup.ts";
import { serve } from "../setup/server.ts";

/**
 * Each of `faults` deals with one request whose URL matches its pattern. It is
 * given the response, and a function that gets the API's own.
 */
export async function behindGateway(options) {
  const api = await testApi(options);
  const faults = [];
  const { url, requests } = await serve((request, response) => {
    const ask = () =>
      new Promise((resolve) => {
        const { method, url: path, headers } = request;
        const sending = forward(api.url, { method, path, headers }, resolve);
        request.pipe(sending.on("error", () => response.destroy()));
        response.once("close", () => sending.destroy());
      });
    const index = faults.findIndex(([pattern]) => pattern.test(request.url));
    const act = index < 0 ? relay : faults.splice(index, 1)[0][1];
    act(response, ask);
  });
  const waits = [];
  const onRetry = (error, seconds) => waits.push({ code: error.code, seconds });
  return {
    api,
    url,
    requests,
    waits,
    once: (pattern, act) => faults.push([pattern, act]),
    client: (more) =>
      new CohortClient({ url, token: TOKENS.red, onRetry, ...more }),
  };
}

export async function relay(response, ask) {
  const reply = await ask();
  response.writeHead(reply.statusCode, reply.headers).flushHeaders();
  reply.on("error", () => response.destroy()).pipe(response);
}

/** The API does the work, and the client never hears. */
export async function loseReply(response, ask) {
  await ask();
  response.destroy();
}

export const cutAfter =
  (bytes, then = () => {}) =>
  async (response, ask) => {
    const reply = await ask();
    response.writeHead(reply.statusCode, reply.headers);
    let left = bytes;
    for await (const chunk of reply) {
      response.write(chunk.subarray(0, left));
      left -= chunk.length;
      if (left <= 0) break;
    }
    // A client drops what it has not yet read when its connection breaks.
    await then();
    if (reply.headers["content-length"]) response.destroy();
    else response.end();
  };

export const answer =
  (status, headers = {}, body = "") =>
  (response) =>
    response.writeHead(status, headers).end(body);

export async function collect(items) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}
