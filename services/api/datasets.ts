/** A team's uploads. A body goes to the disk as it comes, and is never held whole. */

import type { IncomingMessage } from "node:http";
import { z } from "zod";
import {
  type Dataset,
  datasetPageSchema,
  datasetSchema,
  pageQuerySchema,
  uploadQuerySchema,
} from "../../lib/api/schemas.ts";
import { fileOf, sourcesOf } from "../../lib/data/job-sources.ts";
import { InputError, messageOf } from "../../lib/errors.ts";
import { type StoredDataset, UPLOAD } from "../../lib/store/datasets.ts";
import { plainBodyType } from "./body-type.ts";
import type { Api, Context } from "./context.ts";
import { newestFirst } from "./pages.ts";
import { invalid, Refusal } from "./refusals.ts";
import { jobsOf } from "./team-jobs.ts";

const tags = ["Datasets"];
const params = z.object({ id: z.string() });

/** Needs a scope of its own, in which no parser reads the body first. */
export function uploadRoute(app: Api, { datasets, limits }: Context): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", (_request, _body, done) => done(null));
  // An upload that is cut off by a shutdown still removes its draft.
  const uploads = new Set<Promise<unknown>>();
  app.addHook("onClose", async () => void (await Promise.allSettled(uploads)));

  app.post(
    "/v1/datasets",
    {
      schema: {
        operationId: "uploadDataset",
        tags,
        summary: "Upload a data file",
        description:
          "The same name and bytes give the same dataset, and answer 200. Rows are checked when a job starts.",
        querystring: uploadQuerySchema,
        response: { 200: datasetSchema, 201: datasetSchema },
      },
      config: {
        documented: {
          body: {
            description: "The file's bytes.",
            content: {
              "application/octet-stream": {
                schema: { type: "string", format: "binary", minLength: 1 },
              },
            },
          },
        },
      },
    },
    async (request, reply) => {
      plainBodyType(request);
      const { team, query, raw, headers } = request;
      if (Number(headers["content-length"]) > limits.uploadBytes) {
        throw tooLarge(limits.uploadBytes);
      }
      const chunks = chunksOf(raw, limits.uploadBytes);
      const upload = datasets.add({ team, name: query.name }, chunks);
      uploads.add(upload);
      try {
        const { stored, created } = await upload;
        request.log = request.log.child({ dataset: stored.id });
        reply.code(created ? 201 : 200);
        reply.header("location", `/v1/datasets/${stored.id}`);
        return viewOf(stored);
      } catch (error) {
        throw error instanceof InputError
          ? invalid("name", error.message)
          : error;
      } finally {
        uploads.delete(upload);
      }
    },
  );
}

export function datasetRoutes(app: Api, { datasets, store }: Context): void {
  const find = (team: string, id: string): StoredDataset => {
    const stored = datasets.get(team, id);
    if (stored) return stored;
    const detail = "Your team has no dataset with this id.";
    throw new Refusal("dataset-not-found", detail);
  };

  app.get(
    "/v1/datasets",
    {
      schema: {
        operationId: "listDatasets",
        tags,
        summary: "List the team's uploads, newest first",
        querystring: pageQuerySchema,
        response: { 200: datasetPageSchema },
      },
    },
    async ({ team, query, log }) => {
      const all = datasets.ids(team).flatMap((dataset) => {
        try {
          return datasets.get(team, dataset) ?? [];
        } catch (error) {
          log.warn(
            { dataset, cause: messageOf(error) },
            "A dataset is damaged",
          );
          return [];
        }
      });
      return newestFirst(all.map(viewOf), query);
    },
  );

  app.get(
    "/v1/datasets/:id",
    {
      schema: {
        operationId: "getDataset",
        tags,
        summary: "Describe an upload",
        params,
        response: { 200: datasetSchema },
      },
    },
    async ({ team, params }) => viewOf(find(team, params.id)),
  );

  app.delete(
    "/v1/datasets/:id",
    {
      schema: {
        operationId: "deleteDataset",
        tags,
        summary: "Delete an upload that no queued, running or paused job names",
        params,
        response: { 204: z.undefined() },
      },
      config: { problems: ["dataset-in-use"] },
    },
    async (request, reply) => {
      const stored = find(request.team, request.params.id);
      const user = jobsOf(store, request).find(
        ({ job, status }) =>
          ["queued", "running", "paused"].includes(status.state) &&
          sourcesOf(job).some(
            ({ source }) => fileOf(source) === UPLOAD + stored.id,
          ),
      );
      if (user) {
        const detail = `${user.id} is ${user.status.state} and needs ${stored.name}. Cancel it, or let it finish.`;
        throw new Refusal("dataset-in-use", detail);
      }
      datasets.remove(stored);
      return reply.code(204).send();
    },
  );
}

function viewOf(stored: StoredDataset): Dataset {
  const { id, name, bytes, sha256, createdAt } = stored;
  return { id, path: UPLOAD + id, name, bytes, sha256, createdAt };
}

/** Leaves the connection open when it stops early, so that the answer is heard. */
async function* chunksOf(
  body: IncomingMessage,
  limit: number,
): AsyncGenerator<Buffer> {
  let bytes = 0;
  try {
    for await (const chunk of body.iterator({ destroyOnReturn: false })) {
      bytes += chunk.length;
      if (bytes > limit) break;
      yield chunk;
    }
  } catch {
    throw new Refusal("malformed-body", "The upload was cut short.");
  }
  if (bytes > limit) throw tooLarge(limit);
  if (bytes === 0) {
    const detail =
      "The upload is empty. Send the file: curl --data-binary @FILE.";
    throw new Refusal("malformed-body", detail);
  }
}

function tooLarge(limit: number): Refusal {
  const detail = `The upload is over the limit of ${limit.toLocaleString("en")} bytes. Train on a part of it.`;
  return new Refusal("body-too-large", detail);
}
