/** What the routes are given, and what they add to Fastify's types. */

import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from "fastify";
import type { ZodTypeProvider } from "fastify-type-provider-zod";
import type { ProblemCode } from "../../lib/api/problems.ts";
import type { Caller } from "../../lib/api/schemas.ts";
import type { Registry } from "../../lib/job/admission.ts";
import type { DatasetStore } from "../../lib/store/datasets.ts";
import type { JobStore } from "../../lib/store/job-store.ts";
import type { Coordination } from "../../lib/transport/transport.ts";
import type { Limits } from "./limits.ts";

export type Api = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

export interface Context {
  store: JobStore;
  datasets: DatasetStore;
  registry: Registry;
  coordination: Coordination;
  limits: Limits;
  local: Caller["local"];
  /** Aborts when the API begins to close. */
  closing: AbortSignal;
}

declare module "fastify" {
  interface FastifyRequest {
    /** The caller's. Empty on a route that needs no token. */
    team: string;
    role: Caller["role"];
  }

  interface FastifyContextConfig {
    /** Who may call without a token. A probe is not limited in rate either. */
    open?: "probe" | "page";
    /** A browser saves this by itself, so its token may come in a cookie. */
    download?: boolean;
    /** Its errors have OpenAI's shape, for OpenAI's clients. */
    openAi?: true;
    /** For the document: the route's errors, besides those of every route. */
    problems?: ProblemCode[];
    /** For the document: what no zod schema validates or serialises. */
    documented?: {
      body?: { description: string; content: Record<string, object> };
      response?: Record<number, object>;
    };
  }
}
