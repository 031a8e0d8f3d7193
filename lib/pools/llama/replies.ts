/** Several replies to one prompt, from one request to llama-server. */

import { PassThrough } from "node:stream";
import { at, range } from "../../arrays.ts";
import type { Sample, SampleRequest } from "../../engine/requests.ts";
import { drawOf, readReply, type Spell } from "../reply.ts";
import { llamaRequest, streamTokens } from "./dialect.ts";
import type { LlamaProcess } from "./process.ts";

/** It takes no more seeds than the server has slots. */
export async function sampleTogether(
  { connection, launch }: LlamaProcess,
  request: SampleRequest,
  spell: Spell,
): Promise<Sample[]> {
  const { seeds } = request;
  const draw = drawOf(request, at(seeds, 0));
  const body = llamaRequest(draw, seeds.length, launch.adapter !== null);
  const lanes = range(seeds.length).map(
    () => new PassThrough({ objectMode: true }),
  );
  const done = new AbortController();

  async function deal(): Promise<void> {
    for await (const [reply, token] of streamTokens(
      connection,
      body,
      done.signal,
    )) {
      const lane = at(lanes, reply);
      if (lane.writableEnded) continue;
      lane.write(token);
      // Or it would wait for replies that the server does not know have stopped.
      if (request.stopIds.includes(token.id)) lane.end();
    }
  }

  const dealing = deal().then(
    () => {
      for (const lane of lanes) if (!lane.writableEnded) lane.end();
    },
    (error) => {
      for (const lane of lanes) lane.destroy(error);
    },
  );
  try {
    return await Promise.all(
      lanes.map((lane) => readReply(lane, request, spell)),
    );
  } finally {
    // The server knows nothing of stops in the text, and would go on.
    done.abort();
    await dealing;
  }
}
