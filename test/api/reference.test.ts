import { join } from "node:path";
import { expect, test } from "vitest";
import { packageRoot } from "../../lib/package.ts";
import { referencePage } from "./reference.ts";
import { testApi } from "./setup.ts";

// After a change to the API, `npm run reference` rewrites the page.
test("docs/reference/rest.md is the OpenAPI document that the API serves", async () => {
  const api = await testApi();
  const { body } = await api.get("/v1/openapi.json");
  await expect(referencePage(body)).toMatchFileSnapshot(
    join(packageRoot, "docs/reference/rest.md"),
  );
});
