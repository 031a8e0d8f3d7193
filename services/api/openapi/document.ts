/**
 * `/v1/openapi.json`, made from the schemas that the routes check with, and the
 * page at `/v1/docs` that shows it. Both come before the routes, to see them all.
 */

import swagger from "@fastify/swagger";
import swaggerUi from "@fastify/swagger-ui";
import type { Api } from "../context.ts";
import { componentSchemas } from "./components.ts";
import { describeRoute } from "./route.ts";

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
