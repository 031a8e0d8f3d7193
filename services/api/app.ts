/**
 * The REST API, built apart from its listener. It keeps no state of its own: jobs
 * and uploads are in the run store, so any number of replicas may serve them.
 */

import Fastify, {
  type FastifyBaseLogger,
  type FastifyInstance,
  type FastifyReply,
  type FastifyRequest,
  LogController,
} from "fastify";
import type { ZodTypeProvider } from "fastify-type-provider-zod";
import type { Logger } from "pino";
import type { z } from "zod";
import type { Registry } from "../../lib/job/admission.ts";
import { MAX_JOB_BYTES } from "../../lib/job/file.ts";
import { DatasetStore } from "../../lib/store/datasets.ts";
import type { JobStore } from "../../lib/store/job-store.ts";
import type { Coordination } from "../../lib/transport/transport.ts";
import { guardAccess } from "./access.ts";
import { archiveRoute } from "./archive.ts";
import { artifactRoutes } from "./artifacts.ts";
import { type ChatOptions, chatRoutes } from "./chat/routes.ts";
import { clusterRoutes } from "./cluster.ts";
import { followConnections } from "./connections.ts";
import type { Api, Context } from "./context.ts";
import { datasetRoutes, uploadRoute } from "./datasets.ts";
import { diagnosisRoute } from "./diagnosis.ts";
import { eventsRoute } from "./events.ts";
import { jobRoutes } from "./jobs.ts";
import { type Limits, withDefaults } from "./limits.ts";
import { refuseClusterWork } from "./local.ts";
import { logRoutes } from "./logs.ts";
import { describeApi } from "./openapi/document.ts";
import {
  invalidParameters,
  Refusal,
  refuseConnection,
  sendProblem,
} from "./refusals.ts";
import { withoutPaths } from "./server-paths.ts";
import { submissionRoutes } from "./submission.ts";
import type { Tokens } from "./tokens.ts";
import { webPageRoutes } from "./web-page.ts";

interface ApiOptions {
  store: JobStore;
  /** True while the rest of the cluster seems to have another store. */
  doubtsStore?(): boolean;
  registry: Registry;
  coordination: Coordination;
  /** With null, everyone is the team `default`, so listen on loopback only. */
  tokens: Tokens | null;
  limits?: Partial<Limits>;
  /** For a store that stands for this machine's own run folders. */
  local?: Context["local"];
  /** Left out, chat is switched off. */
  chat?: ChatOptions;
  log: Logger;
}

const SILENCE_MS = 120_000;
const REQUEST_MS = 3_600_000;
/** As long as Node lets a URL be, so that a long id is merely not found. */
const MAX_PARAMETER = 2 ** 14;
const METHODS = ["GET", "HEAD", "POST", "DELETE"] as const;

export async function buildApi(options: ApiOptions): Promise<FastifyInstance> {
  const { store, registry, coordination, tokens, local = null } = options;
  const limits = withDefaults(options.limits);
  const app = newServer(options);
  const closing = followConnections(app);
  await guardAccess(app, tokens, limits);
  // A not-found handler would come after the body, whose faults would hide this.
  app.addHook("onRequest", async (request) => {
    if (request.is404) throw unrouted(app, request);
    const isLiveness = request.routeOptions.url === "/healthz";
    if (options.doubtsStore?.() && !isLiveness) {
      throw new Refusal(
        "unavailable",
        "This API does not seem to share its run store with the rest of the cluster. Its log has the cause, for the operator.",
      );
    }
  });
  if (local) refuseClusterWork(app, local);
  await describeApi(app);

  const datasets = new DatasetStore(registry.dataFolder);
  const context: Context = {
    store,
    datasets,
    registry,
    coordination,
    limits,
    local,
    closing,
  };
  submissionRoutes(app, context);
  jobRoutes(app, context);
  logRoutes(app, context);
  diagnosisRoute(app, context);
  eventsRoute(app, context);
  artifactRoutes(app, context);
  archiveRoute(app, context);
  await app.register(async (scope: Api) => uploadRoute(scope, context));
  datasetRoutes(app, context);
  chatRoutes(app, context, options.chat);
  clusterRoutes(app, context);
  webPageRoutes(app);
  return app;
}

function newServer({ log, registry }: ApiOptions): Api {
  const plain = (text: string): string => withoutPaths(text, registry);
  const onError = (
    error: unknown,
    request: FastifyRequest,
    reply: FastifyReply,
  ): void => sendProblem(error, request, reply, plain);
  const app = Fastify({
    loggerInstance: log as FastifyBaseLogger,
    // Fastify's own lines hold the URL, in which a client may have put a token.
    logController: new LogController({ disableRequestLogging: true }),
    bodyLimit: MAX_JOB_BYTES,
    connectionTimeout: SILENCE_MS,
    requestTimeout: REQUEST_MS,
    forceCloseConnections: true,
    return503OnClosing: false,
    routerOptions: { maxParamLength: MAX_PARAMETER },
    frameworkErrors: onError,
    clientErrorHandler: refuseConnection,
  }).withTypeProvider<ZodTypeProvider>();

  app.setErrorHandler(onError);
  app.setValidatorCompiler<z.ZodType>(({ schema }) => (input) => {
    const { data, error } = schema.safeParse(input);
    return error ? { error: invalidParameters(error) } : { value: data };
  });
  // A reply is parsed too, so nothing outside its schema is ever sent.
  app.setSerializerCompiler<z.ZodType>(
    ({ schema }) =>
      (reply) =>
        `${JSON.stringify(schema.parse(reply))}\n`,
  );
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) =>
    done(null, body),
  );
  return app;
}

function unrouted(app: Api, { url }: FastifyRequest): Refusal {
  const allow = METHODS.filter((method) => app.findRoute({ method, url }));
  if (allow.length === 0) {
    return new Refusal(
      "not-found",
      "There is no such route. /v1/docs lists them.",
    );
  }
  return new Refusal(
    "method-not-allowed",
    `This route takes ${allow.join(", ")}.`,
    { headers: { allow: allow.join(", ") } },
  );
}
