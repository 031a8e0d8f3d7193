/** What an API over a machine's own run folders cannot do, having no cluster. */

import type { Api, Context } from "./context.ts";
import { Refusal } from "./refusals.ts";

const STEERING = /^\/v1\/jobs\/:id\/(pause|resume|cancel)$/;
const CHANGING = /^\/v1\/(jobs|datasets)/;

export function refuseClusterWork(
  app: Api,
  local: NonNullable<Context["local"]>,
): void {
  app.addHook("onRequest", async ({ method, routeOptions, params }) => {
    const { url = "" } = routeOptions;
    if (["GET", "HEAD"].includes(method) || !CHANGING.test(url)) return;
    const { id } = params as { id?: string };
    if (STEERING.test(url) && id === local.job) return;
    throw new Refusal(
      "read-only",
      "This page shows run folders, and steers only the run that its own command trains. `cohort serve all` takes jobs.",
    );
  });
}
