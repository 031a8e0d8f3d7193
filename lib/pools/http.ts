/** The openai client, set up for an inference server. */

import type OpenAI from "openai";
import { stoppableFetch } from "../servers/fetch.ts";
import { openAiClient } from "../servers/openai.ts";
import type { Server } from "../servers/registry.ts";

/**
 * It never retries or times out. A reply may queue, and a pause may last, for longer
 * than fetch's 300 s, so health checks say when to give up.
 */
export async function patientClient(server: Server): Promise<OpenAI> {
  const { Agent } = await import("undici");
  const { dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 }) } =
    server;
  const client = await openAiClient({ ...server, dispatcher });
  return client.withOptions({
    maxRetries: 0,
    timeout: 2 ** 31 - 1,
    fetch: fetchWithUsualErrors,
  });
}

/** The client reads only `error`, and servers put the reason in other places too. */
const fetchWithUsualErrors: typeof fetch = async (url, options) => {
  const response = await stoppableFetch(url, options);
  if (response.ok) return response;
  const text = await response.text();
  let message: unknown = text || response.statusText;
  try {
    const { error, error_message, detail, ...flat } = JSON.parse(text);
    message =
      error?.message ??
      error ??
      error_message ??
      detail ??
      flat.message ??
      text;
  } catch {
    // Plain text is its own message.
  }
  return Response.json({ error: { message } }, { status: response.status });
};
