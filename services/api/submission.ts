/** `POST /v1/jobs`: a body is read as a job file is, then admitted and stored. */

import { isDeepStrictEqual } from "node:util";
import type { FastifyRequest } from "fastify";
import { jobViewSchema, submitHeadersSchema } from "../../lib/api/schemas.ts";
import { decodeText } from "../../lib/data/lines.ts";
import { InputError } from "../../lib/errors.ts";
import { admitJob } from "../../lib/job/admission.ts";
import type { Options } from "../../lib/job/layers.ts";
import { textLayer } from "../../lib/job/yaml.ts";
import type { Api, Context } from "./context.ts";
import { viewOf } from "./job-view.ts";
import { Refusal } from "./refusals.ts";

/** What curl sends unless it is told otherwise. */
const CURL_DEFAULT = "application/x-www-form-urlencoded";
const JOB_TYPES = [
  "application/json",
  "application/yaml",
  "application/x-yaml",
  "text/yaml",
  "text/x-yaml",
  "text/plain",
  "application/octet-stream",
  CURL_DEFAULT,
];

const JOB_BODY = {
  schema: { $ref: "#/components/schemas/JobInput" },
};

export function submissionRoute(app: Api, context: Context): void {
  const { store, registry } = context;
  app.post(
    "/v1/jobs",
    {
      schema: {
        operationId: "submitJob",
        tags: ["Jobs"],
        summary: "Submit a job",
        description:
          "The job is on disk when this answers. A repeat with the same `Idempotency-Key` answers 200.",
        headers: submitHeadersSchema,
        response: { 200: jobViewSchema, 201: jobViewSchema },
      },
      config: {
        problems: ["invalid-job", "idempotency-key-reused"],
        documented: {
          body: {
            description: "The job, as in a job file.",
            content: {
              "application/json": JOB_BODY,
              "application/yaml": JOB_BODY,
            },
          },
        },
      },
    },
    async (request, reply) => {
      const { team, headers } = request;
      const job = admitJob(readJob(request), team, registry);
      const key = headers["idempotency-key"];
      const { stored, created } = store.create({ team, job }, key);
      request.log = request.log.child({ job: stored.id });
      // As the store has it, since JSON makes -0 into 0.
      const sent: unknown = JSON.parse(JSON.stringify(job));
      if (!created && !isDeepStrictEqual(stored.job, sent)) {
        throw new Refusal(
          "idempotency-key-reused",
          `This Idempotency-Key made ${stored.id}, which is another job. Use a new key for each job.`,
        );
      }
      reply.code(created ? 201 : 200);
      reply.header("location", `/v1/jobs/${stored.id}`);
      return viewOf(stored, context, request.log);
    },
  );
}

/** The body's media type. A form or a compressed body is refused. */
export function plainBodyType({ headers }: FastifyRequest): string | undefined {
  const type = headers["content-type"]?.split(";")[0]?.trim().toLowerCase();
  if (type?.startsWith("multipart/")) {
    throw new Refusal(
      "unsupported-media-type",
      "Send the file itself as the body, not a form: curl --data-binary @FILE.",
    );
  }
  if ((headers["content-encoding"] ?? "identity") !== "identity") {
    throw new Refusal(
      "unsupported-media-type",
      "Send the body as it is, with no Content-Encoding.",
    );
  }
  return type;
}

/** JSON is YAML too, so one reader takes both, whichever type is named. */
function readJob(request: FastifyRequest): Options {
  const type = plainBodyType(request);
  if (type !== undefined && !JOB_TYPES.includes(type)) {
    throw new Refusal(
      "unsupported-media-type",
      "Send the job as application/json or application/yaml.",
    );
  }
  const bytes = Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0);
  try {
    return textLayer(decodeText(bytes, "The body"), "The body").options;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const hint =
      type === CURL_DEFAULT && !bytes.includes("\n")
        ? " To send a file, use curl --data-binary @job.yaml: -d drops its line ends."
        : "";
    throw new Refusal("malformed-body", error.message + hint);
  }
}
