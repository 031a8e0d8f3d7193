/** A job's logs: a page at a time, as curves, and by group. */

import { join } from "node:path";
import {
  evaluationPageSchema,
  groupPageSchema,
  groupsQuerySchema,
  seriesQuerySchema,
  seriesSchema,
} from "../../lib/api/exploring.ts";
import {
  evalMetricsSchema,
  sampleSchema,
  stepMetricsSchema,
} from "../../lib/api/measures.ts";
import {
  metricsPageSchema,
  pageQuerySchema,
  samplePageSchema,
} from "../../lib/api/schemas.ts";
import { type Log, logName } from "../../lib/runs/logs.ts";
import { ColumnCache } from "./columns.ts";
import type { Api, Context } from "./context.ts";
import { readGroups } from "./groups.ts";
import { readLogPage } from "./log-pages.ts";
import { withPlainError } from "./server-paths.ts";
import { findJob, jobParamsSchema as params } from "./team-jobs.ts";
import { thinned } from "./thinning.ts";

export function logRoutes(app: Api, { store, registry }: Context): void {
  const shared = { tags: ["Results"], params, querystring: pageQuerySchema };
  const columns = new ColumnCache();
  const fileOf = (request: Parameters<typeof findJob>[1], log: Log): string =>
    join(store.runFolder(findJob(store, request).id), logName(log));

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
      const file = fileOf(request, "metrics");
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
      const file = fileOf(request, "samples");
      const page = readLogPage(file, sampleSchema, request.query);
      const items = page.items.map((item) => withPlainError(item, registry));
      return { ...page, items };
    },
  );

  app.get(
    "/v1/jobs/:id/evaluations",
    {
      schema: {
        ...shared,
        operationId: "listEvaluations",
        summary: "List a job's evaluations, from the first",
        response: { 200: evaluationPageSchema },
      },
      config: { problems: ["cursor-expired"] },
    },
    async (request) =>
      readLogPage(fileOf(request, "evals"), evalMetricsSchema, request.query),
  );

  app.get(
    "/v1/jobs/:id/groups",
    {
      schema: {
        ...shared,
        operationId: "listGroups",
        summary: "List the groups of one step, or of its evaluation",
        querystring: groupsQuerySchema,
        response: { 200: groupPageSchema },
      },
      config: { problems: ["cursor-expired"] },
    },
    async (request) => readGroups(fileOf(request, "samples"), request.query),
  );

  app.get(
    "/v1/jobs/:id/series",
    {
      schema: {
        ...shared,
        operationId: "getSeries",
        summary: "Get a log's numbers as curves, thinned without losing spikes",
        querystring: seriesQuerySchema,
        response: { 200: seriesSchema },
      },
    },
    async (request) => {
      const { query } = request;
      return thinned(await columns.read(fileOf(request, query.log)), query);
    },
  );
}
