/** The `http` reward: one POST for each group, answered with a score for each reply. */

import { setTimeout as sleep } from "node:timers/promises";
import { isMapping } from "../../data/values.ts";
import { CohortError, messageOf } from "../../errors.ts";
import type { SettingsOf } from "../../job/sections/rewards.ts";
import { stoppableFetch } from "../../servers/fetch.ts";
import { type Server, withoutSecrets } from "../../servers/registry.ts";
import type { Signals } from "../../signals.ts";
import type { RewardInput } from "../define.ts";
import type { Outcome } from "../grading.ts";
import { outcomeList } from "../outcome.ts";
import { callServer, StatusError } from "./call.ts";

const MAX_ANSWER_BYTES = 4 * 2 ** 20;
const PAUSES_MS = [250, 1000, 4000];
const PASSING = [408, 429, 500, 502, 503, 504];

export function askEndpoint(
  inputs: RewardInput[],
  { timeoutSeconds }: SettingsOf<"http">,
  server: Server,
  outer: Signals,
): Promise<Outcome[]> {
  const body = JSON.stringify({ inputs });
  return callServer(server, timeoutSeconds, outer, async (signal) => {
    const text = await withRetries(server, body, signal);
    let answer: unknown;
    try {
      answer = JSON.parse(text, (_, value) =>
        typeof value === "string" ? withoutSecrets(value, server) : value,
      );
    } catch {
      throw new CohortError(`answered with what is not JSON: ${text}`);
    }
    try {
      const scores = isMapping(answer) ? answer.scores : answer;
      return outcomeList(scores, inputs.length);
    } catch (error) {
      throw new CohortError(`gave no "scores": ${messageOf(error)}`);
    }
  });
}

async function withRetries(
  { url, key }: Server,
  body: string,
  signal: AbortSignal,
): Promise<string> {
  const headers = {
    "content-type": "application/json",
    ...(key && { authorization: `Bearer ${key}` }),
  };
  // A redirect would take the key, and the rows, where the operator did not say.
  const request = {
    method: "POST",
    headers,
    body,
    redirect: "manual",
  } as const;
  for (let tries = 0; ; tries++) {
    let askedMs = 0;
    try {
      const response = await stoppableFetch(url, { ...request, signal });
      const text = await textOf(response);
      if (response.ok) return text;
      askedMs = 1000 * Number(response.headers.get("retry-after")) || 0;
      throw new StatusError(response.status, text);
    } catch (error) {
      const pause = PAUSES_MS[tries];
      const lasting =
        error instanceof CohortError ||
        (error instanceof StatusError && !PASSING.includes(error.status));
      if (lasting || !pause) throw error;
      await sleep(Math.min(Math.max(pause, askedMs), 60_000), null, { signal });
    }
  }
}

async function textOf({ body }: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > MAX_ANSWER_BYTES) {
      throw new CohortError("answered with more than 4 MiB.");
    }
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
