import { expect, onTestFinished, vi } from "vitest";
import { problemSchema } from "../../lib/api/problems.ts";
import { startApi } from "./server.ts";

export async function testApi(options) {
  const api = await startApi(options);
  onTestFinished(api.close);
  return api;
}

/** Returns the paths of the fields at fault. */
export function expectProblem(reply, status, code, detail = /./) {
  expect(reply.body).toMatchObject({ status, code });
  expect(reply.status).toBe(status);
  expect(reply.headers["content-type"]).toBe("application/problem+json");
  const problem = problemSchema.strict().parse(reply.body);
  expect(problem.detail).toMatch(detail);
  return problem.errors.map(({ path }) => path);
}

export const until = (check) => vi.waitFor(check, { timeout: 60_000 });
