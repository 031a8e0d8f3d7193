/** `GET /v1/models`: the names under which a team's jobs can be chatted with. */

import { z } from "zod";
import { modelListSchema, modelSchema } from "../../../lib/api/chat.ts";
import type { ChatOrder } from "../../../lib/chat/protocol.ts";
import { isRunFolder } from "../../../lib/runs/record.ts";
import type { JobStore, StoredJob } from "../../../lib/store/job-store.ts";
import type { Api, Context } from "../context.ts";
import { Refusal } from "../refusals.ts";
import { findJob, jobsOf } from "../team-jobs.ts";
import { CHAT_TAGS } from "./document.ts";

type Variant = ChatOrder["variant"];

/** With chat switched off there are no models. */
export function modelRoutes(app: Api, { store }: Context, on: boolean): void {
  app.get(
    "/v1/models",
    {
      schema: {
        operationId: "listModels",
        tags: CHAT_TAGS,
        summary: "List the team's models, newest first, as OpenAI does",
        response: { 200: modelListSchema },
      },
      config: { openAi: true },
    },
    async (request) => {
      const jobs = (on ? jobsOf(store, request) : [])
        .filter(({ id }) => isRunFolder(store.runFolder(id)))
        .sort((a, b) => b.createdAt.localeCompare(a.createdAt));
      const data = jobs.flatMap((stored) => {
        const best = stored.job.checkpoint.best ? [":best"] : [];
        return ["", ...best, ":base"].map((end) =>
          modelOf(stored, stored.id + end),
        );
      });
      return { object: "list" as const, data };
    },
  );

  app.get(
    "/v1/models/:id",
    {
      schema: {
        operationId: "getModel",
        tags: CHAT_TAGS,
        summary: "Describe one model",
        params: z.object({ id: z.string() }),
        response: { 200: modelSchema },
      },
      config: {
        openAi: true,
        problems: ["job-not-found", "job-damaged", "wrong-state"],
      },
    },
    async ({ team, params: { id } }) =>
      modelOf(findModel(store, team, id).stored, id),
  );
}

export function findModel(
  store: JobStore,
  team: string,
  model: string,
): { stored: StoredJob; variant: Variant } {
  const [, id = model, variant = "latest"] =
    /^(.*):(latest|base|best)$/.exec(model) ?? [];
  const stored = findJob(store, { team, params: { id } });
  if (!isRunFolder(store.runFolder(id))) {
    throw new Refusal(
      "wrong-state",
      `${id} has not begun to train, so it has no model.`,
    );
  }
  return { stored, variant: variant as Variant };
}

function modelOf(
  { createdAt, team, job }: StoredJob,
  id: string,
): z.output<typeof modelSchema> {
  const created = Math.floor(Date.parse(createdAt) / 1000);
  return { id, object: "model", created, owned_by: team, name: job.name };
}
