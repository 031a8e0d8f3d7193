/** What there is apart from a team's own: recipes, the cluster, and this API's health. */

import {
  type Cluster,
  callerSchema,
  clusterSchema,
  healthSchema,
  type Recipe,
  recipeListSchema,
} from "../../lib/api/schemas.ts";
import { OutageError } from "../../lib/errors.ts";
import { loadJob } from "../../lib/job/load.ts";
import {
  recipeDescription,
  recipeFile,
  recipeNames,
} from "../../lib/job/recipes.ts";
import type { Api, Context } from "./context.ts";
import { Refusal } from "./refusals.ts";
import { jobIds } from "./team-jobs.ts";

const tags = ["Cluster"];

export function clusterRoutes(app: Api, context: Context): void {
  const recipes = recipeNames().map(describeRecipe);

  app.get(
    "/v1/recipes",
    {
      schema: {
        operationId: "listRecipes",
        tags,
        summary: "List the recipes that a job can extend",
        response: { 200: recipeListSchema },
      },
    },
    async () => ({ items: recipes }),
  );

  app.get(
    "/v1/cluster",
    {
      schema: {
        operationId: "getCluster",
        tags,
        summary: "List live services and the depths of their queues",
        description: "The only route that needs Redis.",
        response: { 200: clusterSchema },
      },
    },
    async ({ team }) => describeCluster(team, context),
  );

  app.get(
    "/v1/caller",
    {
      schema: {
        operationId: "getCaller",
        tags,
        summary: "Say whose token this is, and what it may do",
        response: { 200: callerSchema },
      },
    },
    async ({ team, role }) => ({ team, role, local: context.local }),
  );

  const probe = { tags, security: [], response: { 200: healthSchema } };
  app.get(
    "/healthz",
    {
      schema: { ...probe, operationId: "getHealth", summary: "Is it alive?" },
      config: { open: "probe" },
    },
    async () => ({ status: "ok" as const }),
  );

  app.get(
    "/readyz",
    {
      schema: {
        ...probe,
        operationId: "getReadiness",
        summary: "Can it read the run store, and is it not shutting down?",
      },
      config: { open: "probe" },
    },
    async () => {
      jobIds(context.store);
      return { status: "ok" as const };
    },
  );
}

function describeRecipe(name: string): Recipe {
  const description = recipeDescription(name);
  return { name, description, job: loadJob(recipeFile(name)) };
}

async function describeCluster(
  team: string,
  { coordination: { roster, queues }, store }: Context,
): Promise<Cluster> {
  const [members, depths] = await Promise.all([
    roster.members(),
    queues.depths(),
  ]).catch((error: unknown) => {
    if (!(error instanceof OutageError)) throw error;
    throw new Refusal(
      "unavailable",
      `The cluster cannot be listed: ${error.message} Jobs can still be submitted, steered and read.`,
    );
  });
  const ifOwn = (job: string): string | null => {
    try {
      return store.get(job)?.team === team ? job : null;
    } catch {
      // A damaged record does not say whose it is.
      return null;
    }
  };
  return {
    members: members.map(({ id, service, startedAt, line }) => {
      const job = line && ifOwn(line.job);
      return { id, service, startedAt, training: line !== null, job };
    }),
    queues: depths.map((depth) => ({ ...depth, job: ifOwn(depth.job) })),
  };
}
