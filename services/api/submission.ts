/** Submitting and checking: a body is read as a job file is, and then admitted. */

import { isDeepStrictEqual } from "node:util";
import type { FastifyRequest } from "fastify";
import {
  checkedJobSchema,
  jobViewSchema,
  submitHeadersSchema,
} from "../../lib/api/schemas.ts";
import { decodeText } from "../../lib/data/lines.ts";
import { InputError } from "../../lib/errors.ts";
import { AdmissionError, admitJob } from "../../lib/job/admission.ts";
import { textLayer } from "../../lib/job/file.ts";
import type { Layer } from "../../lib/job/layers.ts";
import type { Job } from "../../lib/job/schema.ts";
import { plainBodyType } from "./body-type.ts";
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

const JOB_INPUT = { schema: { $ref: "#/components/schemas/JobInput" } };
const JOB_BODY = {
  description: "The job, as in a job file.",
  content: { "application/json": JOB_INPUT, "application/yaml": JOB_INPUT },
};

export function submissionRoutes(app: Api, context: Context): void {
  const { store } = context;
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
        documented: { body: JOB_BODY },
      },
    },
    async (request, reply) => {
      const { team, headers } = request;
      const job = admitted(request, context);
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

  app.post(
    "/v1/jobs/check",
    {
      schema: {
        operationId: "checkJob",
        tags: ["Jobs"],
        summary: "Check a job as a submission would be, and store nothing",
        response: { 200: checkedJobSchema },
      },
      config: { problems: ["invalid-job"], documented: { body: JOB_BODY } },
    },
    async (request) => ({ job: admitted(request, context) }),
  );
}

function admitted(request: FastifyRequest, { registry }: Context): Job {
  const { options, placeOf } = readJob(request);
  try {
    return admitJob(options, request.team, registry);
  } catch (error) {
    if (!(error instanceof AdmissionError)) throw error;
    const errors = error.problems.map(({ path, message }) => ({
      path: path.join(".").slice(0, 200),
      message,
      line: lineIn(placeOf(path)),
    }));
    throw new Refusal("invalid-job", error.message, { errors });
  }
}

/** Of a place in the body, or of a message that starts with one. */
function lineIn(text: string): number | undefined {
  return Number(/^The body, line (\d+)/.exec(text)?.[1]) || undefined;
}

/** JSON is YAML too, so one reader takes both, whichever type is named. */
function readJob(request: FastifyRequest): Layer {
  const type = plainBodyType(request);
  if (type !== undefined && !JOB_TYPES.includes(type)) {
    throw new Refusal(
      "unsupported-media-type",
      "Send the job as application/json or application/yaml.",
    );
  }
  const bytes = Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0);
  try {
    return textLayer(decodeText(bytes, "The body"), "The body");
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const hint =
      type === CURL_DEFAULT && !bytes.includes("\n")
        ? " To send a file, use curl --data-binary @job.yaml: -d drops its line ends."
        : "";
    const message = error.message + hint;
    throw new Refusal("malformed-body", message, {
      errors: [{ path: "", message, line: lineIn(message) }],
    });
  }
}
