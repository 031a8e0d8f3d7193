/** A job's metrics and samples, a page at a time. */

import { join } from "node:path";
import { sampleSchema, stepMetricsSchema } from "../../lib/api/measures.ts";
import {
  metricsPageSchema,
  pageQuerySchema,
  samplePageSchema,
} from "../../lib/api/schemas.ts";
import { logName } from "../../lib/runs/logs.ts";
import type { Api, Context } from "./context.ts";
import { findJob, jobParamsSchema as params } from "./job-view.ts";
import { readLogPage } from "./log-pages.ts";
import { withPlainError } from "./server-paths.ts";

export function logRoutes(app: Api, { store, registry }: Context): void {
  const shared = { tags: ["Results"], params, querystring: pageQuerySchema };

  app.get(
    "/v1/jobs/:id/metrics",
    {
      schema: {
        ...shared,
        operationId: "listMetrics",
        summary: "List a job's steps, from the first",
        response: { 200: metricsPageSchema },
      },
      config: { problems: ["cursor-expired"] },
    },
    async (request) => {
      const run = store.runFolder(findJob(store, request).id);
      const file = join(run, logName("metrics"));
      return readLogPage(file, stepMetricsSchema, request.query);
    },
  );

  app.get(
    "/v1/jobs/:id/samples",
    {
      schema: {
        ...shared,
        operationId: "listSamples",
        summary: "List a job's replies with their rewards, from the first",
        response: { 200: samplePageSchema },
      },
      config: { problems: ["cursor-expired"] },
    },
    async (request) => {
      const run = store.runFolder(findJob(store, request).id);
      const file = join(run, logName("samples"));
      const page = readLogPage(file, sampleSchema, request.query);
      const items = page.items.map((item) => withPlainError(item, registry));
      return { ...page, items };
    },
  );
}
