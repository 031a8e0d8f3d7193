/** One route in the document: its inputs, its replies and its errors. */

import { STATUS_CODES } from "node:http";
import type { SwaggerTransform } from "@fastify/swagger";
import { z } from "zod";
import {
  PROBLEM_TYPE,
  PROBLEMS,
  type ProblemCode,
} from "../../../lib/api/problems.ts";
import { COMPONENTS, reference } from "./components.ts";

export const describeRoute: SwaggerTransform = ({ schema, url, route }) => {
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
