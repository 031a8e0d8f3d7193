/**
 * `/v1/openapi.json`, made from the schemas that the routes check with, and the
 * page at `/v1/docs` that shows it. Both come before the routes, to see them all.
 */

import { STATUS_CODES } from "node:http";
import swagger, { type SwaggerTransform } from "@fastify/swagger";
import swaggerUi from "@fastify/swagger-ui";
import { z } from "zod";
import * as exploring from "../../lib/api/exploring.ts";
import * as measures from "../../lib/api/measures.ts";
import {
  PROBLEM_TYPE,
  PROBLEMS,
  type ProblemCode,
  problemSchema,
} from "../../lib/api/problems.ts";
import * as schemas from "../../lib/api/schemas.ts";
import {
  diagnosisSchema,
  findingSchema,
} from "../../lib/diagnosis/findings.ts";
import { jobSchema } from "../../lib/job/schema.ts";
import { CHAT_COMPONENTS } from "./chat/document.ts";
import type { Api } from "./context.ts";
import { jobInputDocument } from "./job-document.ts";

const COMPONENTS: Record<string, z.ZodType> = {
  JobView: schemas.jobViewSchema,
  JobDetail: schemas.jobDetailSchema,
  JobPage: schemas.jobPageSchema,
  Job: jobSchema,
  CheckedJob: schemas.checkedJobSchema,
  Summary: measures.summarySchema,
  StepMetrics: measures.stepMetricsSchema,
  EvalMetrics: measures.evalMetricsSchema,
  SftMetrics: measures.sftMetricsSchema,
  MetricsPage: schemas.metricsPageSchema,
  Sample: measures.sampleSchema,
  SamplePage: schemas.samplePageSchema,
  EvaluationPage: exploring.evaluationPageSchema,
  GroupPage: exploring.groupPageSchema,
  Series: exploring.seriesSchema,
  Diagnosis: diagnosisSchema,
  Finding: findingSchema,
  Event: schemas.eventSchema,
  Artifact: schemas.artifactSchema,
  ArtifactList: schemas.artifactListSchema,
  Dataset: schemas.datasetSchema,
  DatasetPage: schemas.datasetPageSchema,
  RecipeList: schemas.recipeListSchema,
  Cluster: schemas.clusterSchema,
  Caller: schemas.callerSchema,
  Health: schemas.healthSchema,
  Problem: problemSchema,
  ...CHAT_COMPONENTS,
};

const POLICY =
  "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'";

export async function describeApi(app: Api): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: {
        title: "Cohort",
        version: "1",
        description:
          "Submit GRPO training jobs, follow them and download their results. Every error is `application/problem+json` with a stable `code`, except that the chat routes put it in OpenAI's shape. Within /v1, a release only adds: routes, parameters, fields, kinds of event and codes. A client should pass over what it does not know.",
      },
      tags: ["Jobs", "Results", "Chat", "Datasets", "Cluster"].map((name) => ({
        name,
      })),
      security: [{ token: [] }],
      components: {
        securitySchemes: { token: { type: "http", scheme: "bearer" } },
      },
    },
    transform: describeRoute,
    transformObject: (document) => {
      const { openapiObject } = document as {
        openapiObject: { components: object };
      };
      const components = {
        ...openapiObject.components,
        schemas: componentSchemas(),
      };
      return { ...openapiObject, components } as never;
    },
  });
  app.get(
    "/v1/openapi.json",
    { schema: { hide: true }, config: { open: "page" } },
    async () => app.swagger(),
  );
  await app.register(async (docs) => {
    docs.addHook("onRoute", (route) => {
      route.config = { ...route.config, open: "page" };
    });
    await docs.register(swaggerUi, {
      routePrefix: "/v1/docs",
      staticCSP: POLICY,
      theme: { title: "Cohort's API" },
      uiConfig: { layout: "BaseLayout" },
    });
  });
}

function componentSchemas(): object {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(COMPONENTS)) {
    registry.add(schema, { id });
  }
  const made = z.toJSONSchema(registry, {
    uri: (id) => reference(id).$ref,
    override: ({ jsonSchema }) => {
      // A later release may add fields, which a generated client must not refuse.
      if (jsonSchema.additionalProperties === false)
        delete jsonSchema.additionalProperties;
      // Every integer has this bound, which the page would show as its example.
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER)
        delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER)
        delete jsonSchema.maximum;
    },
  });
  const named = Object.entries(made.schemas).map(
    ([id, { $id, $schema, ...schema }]) => [id, schema],
  );
  return { JobInput: jobInputDocument(), ...Object.fromEntries(named) };
}

function reference(id: string): { $ref: string } {
  return { $ref: `#/components/schemas/${id}` };
}

const describeRoute: SwaggerTransform = ({ schema, url, route }) => {
  if (!schema || schema.hide) return { schema: { hide: true }, url };
  const { documented, problems = [], open, openAi } = route.config ?? {};
  const { params, querystring, headers, response = {}, ...rest } = schema;
  const inputs = Object.entries({ params, querystring, headers })
    .filter(([, input]) => input)
    .map(([part, input]) => {
      const made = z.toJSONSchema(input as z.ZodType, { io: "input" });
      // OpenAPI has no wildcard, so the rest of a URL is a parameter.
      return [
        part,
        JSON.parse(JSON.stringify(made).replaceAll('"*"', '"path"')),
      ];
    });
  const replies = Object.entries(response as object).map(([status, reply]) => {
    const id = Object.keys(COMPONENTS).find((id) => COMPONENTS[id] === reply);
    const description = STATUS_CODES[status];
    return [
      status,
      { description, ...(id ? reference(id) : { type: "null" }) },
    ];
  });
  const codes = [
    ...problems,
    ...usualProblems(url, String(route.method), !!open),
  ];
  return {
    url: url.replace("*", ":path"),
    schema: {
      ...rest,
      ...Object.fromEntries(inputs),
      ...(documented?.body && { body: documented.body }),
      response: {
        ...Object.fromEntries(replies),
        ...documented?.response,
        ...problemReplies(codes, !!openAi),
      },
    },
  };
};

function usualProblems(
  url: string,
  method: string,
  open: boolean,
): ProblemCode[] {
  const codes: ProblemCode[] = ["foreign-origin", "unavailable"];
  if (open) return codes;
  codes.push("invalid-request", "unauthorized", "rate-limited");
  codes.push("headers-too-large", "internal");
  if (url.includes(":id")) codes.push("not-found");
  if (url.includes("jobs/:id")) codes.push("job-not-found", "job-damaged");
  if (url.includes("datasets/:id")) codes.push("dataset-not-found");
  if (method !== "GET") {
    codes.push("read-only", "malformed-body", "request-timeout");
    codes.push("body-too-large", "unsupported-media-type");
  }
  return codes;
}

function problemReplies(codes: ProblemCode[], openAi: boolean): object {
  const replies = codes.map((code) => {
    const { status } = PROBLEMS[code];
    const description = codes
      .filter((other) => PROBLEMS[other].status === status)
      .map((other) => `\`${other}\`: ${PROBLEMS[other].title}.`)
      .join("\n\n");
    // What is refused before it has a route is a problem on every route.
    const content = {
      ...(openAi && {
        "application/json": { schema: reference("OpenAiError") },
      }),
      [PROBLEM_TYPE]: { schema: reference("Problem") },
    };
    return [status, { description, content }];
  });
  return Object.fromEntries(replies);
}
