/** A request that is given up after its whole answer has arrived, but was not read. */

import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { Connection } from "../../lib/pools/connection.ts";
import { stoppableFetch } from "../../lib/servers/fetch.ts";
import { serve } from "../setup/server.ts";

/** It sends one event, and the rest when `finish` is called. */
async function streaming() {
  let open = null;
  const { url } = await serve((_, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.write("data: 1\n\n");
    open = response;
  });
  async function finish() {
    await once(open.end("data: 2\n\n"), "finish");
    await sleep(50);
  }
  return { url, finish };
}

test("ends a stream of events", async () => {
  const { url, finish } = await streaming();
  const stop = new AbortController();
  const server = new Connection({ label: "a server", url, key: null });
  const reading = async () => {
    for await (const event of server.stream("/events", {}, stop.signal)) {
      if (event !== 1) continue;
      await finish();
      stop.abort(new Error("given up"));
    }
  };
  await expect(reading()).rejects.toThrow("given up");
});

test("ends the reading of a body", async () => {
  const { url, finish } = await streaming();
  const stop = new AbortController();
  const response = await stoppableFetch(url, { signal: stop.signal });
  expect(response.headers.get("content-type")).toBe("text/event-stream");
  await finish();
  stop.abort(new Error("given up"));
  await expect(response.text()).rejects.toThrow("given up");
});
