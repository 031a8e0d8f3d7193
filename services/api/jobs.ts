/**
 * Reading, steering and deleting jobs. The API changes a job's state and never its
 * learner: the holder sees the change, saves, and lets go by itself.
 */

import { z } from "zod";
import {
  jobDetailSchema,
  jobPageSchema,
  jobsQuerySchema,
  jobViewSchema,
} from "../../lib/api/schemas.ts";
import type { JobState } from "../../lib/store/history.ts";
import type { StatusChange } from "../../lib/store/job-store.ts";
import type { Api, Context } from "./context.ts";
import { viewOf } from "./job-view.ts";
import { newestFirst } from "./pages.ts";
import { Refusal } from "./refusals.ts";
import {
  findJob,
  jobsOf,
  noSuchJob,
  jobParamsSchema as params,
} from "./team-jobs.ts";

interface Action {
  summary: string;
  from: JobState[];
  change: StatusChange;
  /** Where there is nothing to do, so that a repeat is harmless. */
  done: JobState[];
}

const ACTIONS: Record<string, Action> = {
  pause: {
    summary: "Pause a job, which saves and frees its learner",
    from: ["queued", "running"],
    change: { state: "paused" },
    done: ["paused"],
  },
  resume: {
    summary: "Queue a paused or failed job again",
    from: ["paused", "failed"],
    change: { state: "queued", error: null, crashes: 0 },
    done: ["queued", "running"],
  },
  cancel: {
    summary: "End a job for good, keeping its files",
    from: ["queued", "running", "paused"],
    change: { state: "cancelled" },
    done: ["cancelled"],
  },
};

const tags = ["Jobs"];

export function jobRoutes(app: Api, context: Context): void {
  const { store } = context;

  app.get(
    "/v1/jobs",
    {
      schema: {
        operationId: "listJobs",
        tags,
        summary: "List the team's jobs, newest first",
        querystring: jobsQuerySchema,
        response: { 200: jobPageSchema },
      },
    },
    async (request) => {
      const { query, log } = request;
      const jobs = jobsOf(store, request).filter(
        ({ status }) => !query.state || status.state === query.state,
      );
      const { items, next } = newestFirst(jobs, query);
      return { items: items.map((job) => viewOf(job, context, log)), next };
    },
  );

  app.get(
    "/v1/jobs/:id",
    {
      schema: {
        operationId: "getJob",
        tags,
        summary: "Get a job",
        params,
        response: { 200: jobDetailSchema },
      },
    },
    async (request) => {
      const stored = findJob(store, request);
      return { ...viewOf(stored, context, request.log), job: stored.job };
    },
  );

  app.delete(
    "/v1/jobs/:id",
    {
      schema: {
        operationId: "deleteJob",
        tags,
        summary: "Delete a job that is not queued or running, with its files",
        params,
        response: { 204: z.undefined() },
      },
      config: { problems: ["wrong-state"] },
    },
    async (request, reply) => {
      const { id, status } = findJob(store, request);
      if (status.state === "queued" || status.state === "running") {
        const detail = `${id} is ${status.state}. Cancel it before deleting it.`;
        throw new Refusal("wrong-state", detail);
      }
      if (status.learner !== null) {
        const detail = `${id} is still held by its learner. Delete it once its learner is null.`;
        throw new Refusal("wrong-state", detail);
      }
      store.remove(id);
      return reply.code(204).send();
    },
  );

  for (const [name, action] of Object.entries(ACTIONS)) {
    actionRoute(app, context, name, action);
  }
}

function actionRoute(
  app: Api,
  context: Context,
  name: string,
  { summary, from, change, done }: Action,
): void {
  app.post(
    `/v1/jobs/:id/${name}`,
    {
      schema: {
        operationId: `${name}Job`,
        tags,
        summary,
        params,
        response: { 200: jobViewSchema },
      },
      config: { problems: ["wrong-state"] },
    },
    async (request) => {
      const { id } = findJob(context.store, request);
      const changed = context.store.change(id, ({ state }) => {
        if (done.includes(state)) return null;
        if (from.includes(state)) return change;
        throw new Refusal(
          "wrong-state",
          `Cannot ${name} ${id}: its state is ${state}, not ${from.join(" or ")}.`,
        );
      });
      if (!changed) throw noSuchJob();
      return viewOf(changed, context, request.log);
    },
  );
}
