/** A pool, as the operator writes it in the servers file. */

import { z } from "zod";
import { serverUrl } from "../job/sections/servers.ts";
import { keySettings, oneKeySource } from "../servers/key.ts";
import { llamaSettings } from "./llama/settings.ts";

/** What every type of pool takes. */
const poolSettings = {
  /** The most replies that one worker asks of one server at once. */
  concurrency: z.int().min(1).max(4096).default(256),
  /** The mean gap from the learner's log-probs that the check allows, in nats. */
  tolerance: z.number().positive().default(0.1),
};

const remoteEntry = z
  .strictObject({
    type: z.enum(["vllm", "sglang"]),
    servers: z
      .preprocess(
        (value) => (typeof value === "string" ? [value] : value),
        z.array(serverUrl).min(1).max(1024),
      )
      .refine(
        (urls) => new Set(urls.map(rootOf)).size === urls.length,
        "lists one server twice.",
      ),
    /** Where learners put weights. */
    folder: z.string().min(1),
    /** The same folder as the servers see it, if they mount it elsewhere. */
    serverFolder: z
      .string()
      .refine((path) => path.startsWith("/"), "must be an absolute path.")
      .optional(),
    ...keySettings,
    ...poolSettings,
  })
  .check(oneKeySource);

const llamaEntry = z.strictObject({ ...poolSettings, ...llamaSettings });

export const poolEntry = z.discriminatedUnion("type", [
  remoteEntry,
  llamaEntry,
]);

export type PoolEntry = z.output<typeof poolEntry>;

export const POOL_LAYOUT =
  'A pool is like "gpus: { type: vllm, servers: [http://host:8000], folder: /shared/weights }".';

/** People give a server with or without `/v1`, and some routes lie outside it. */
export function rootOf(url: string): string {
  if (!URL.canParse(url)) return url;
  const { origin, pathname, search } = new URL(url);
  return origin + pathname.replace(/(\/v1)?\/*$/, "") + search;
}
