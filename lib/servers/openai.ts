/** The openai client for one server. The library is loaded on first use. */

import type OpenAI from "openai";
import { stoppableFetch } from "./fetch.ts";
import type { Server } from "./registry.ts";

export async function openAiClient({
  url,
  key,
  dispatcher,
}: Server): Promise<OpenAI> {
  const { default: Client } = await import("openai");
  const { origin, pathname, searchParams } = new URL(url);
  // Whatever is left out here, the client would read from the environment, and so
  // send one server's secrets to another.
  return new Client({
    baseURL: origin + pathname,
    defaultQuery: Object.fromEntries(searchParams),
    apiKey: key ?? "none",
    defaultHeaders: {
      ...Object.fromEntries(headersOfEnvironment().map((name) => [name, null])),
      Authorization: key && `Bearer ${key}`,
    },
    adminAPIKey: null,
    organization: null,
    project: null,
    webhookSecret: null,
    logLevel: "off",
    fetch: stoppableFetch,
    fetchOptions: { redirect: "error", dispatcher },
  });
}

function headersOfEnvironment(): string[] {
  const lines = process.env.OPENAI_CUSTOM_HEADERS?.match(/^[^:\n]+(?=:)/gm);
  return (lines ?? []).map((name) => name.trim());
}
