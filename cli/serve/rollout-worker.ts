import type { Logger } from "pino";
import { Environments } from "../../lib/environments/environments.ts";
import { pluginVariables } from "../../lib/plugins/variables.ts";
import { NO_SERVERS } from "../../lib/servers/registry.ts";
import { Engines } from "../../services/rollout-worker/engines.ts";
import type { WorkerEvent } from "../../services/rollout-worker/events.ts";
import { Lookahead } from "../../services/rollout-worker/lookahead.ts";
import { workerMeter } from "../../services/rollout-worker/meter.ts";
import { runWorker } from "../../services/rollout-worker/worker.ts";
import type { Context } from "./start.ts";

export async function run(context: Context): Promise<void> {
  const { settings, links, log, signal } = context;
  const { threads, batchLimit, drainSeconds, services } = settings;
  let shown = "";
  const models = new Engines({
    threads,
    onProgress({ task }): void {
      if (task !== shown) log.info(task);
      shown = task;
    },
  });
  const { pluginsFolder, servers = NO_SERVERS } = settings.registry;
  const env = pluginVariables(servers);
  const environments = new Environments({ pluginsFolder, servers, env });
  const { queues } = links.coordination;
  const lookahead = new Lookahead({ queues, weights: links.weights });
  const meter = workerMeter(context.metrics);
  try {
    await runWorker(
      {
        queues: lookahead,
        weights: lookahead,
        grader: links.grader,
        models,
        environments,
        servers,
        poolOptions: { threads },
        batchLimit,
        // With `all`, the learner that awaits the batch is stopping too.
        drainMs: services.includes("learner") ? 0 : 1000 * drainSeconds,
        onEvent(event): void {
          meter(event);
          logEvent(log, event);
        },
      },
      signal,
    );
  } finally {
    await lookahead.close();
    await environments.close();
    await models.close();
  }
}

function logEvent(log: Logger, event: WorkerEvent): void {
  const { type, ...fields } = event;
  if (type === "batch") log.info(fields, "Took a batch");
  else if (type === "version") log.info(fields, "Loaded a version");
  else if (type === "group") log.debug(fields, "Answered with a group");
  else if (type === "failure") log.warn(fields, "A rollout failed");
  else log.warn(fields, "The queues failed");
}
