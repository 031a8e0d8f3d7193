/** How a process reaches the other services: in memory, or by Redis and gRPC. */

import type { Logger } from "pino";
import { Counter, type Registry } from "prom-client";
import { reading } from "../../lib/monitoring/registry.ts";
import type { Grader } from "../../lib/rewards/grading.ts";
import { cacheFolder } from "../../lib/setup/cache.ts";
import { memoryCoordination } from "../../lib/transport/memory.ts";
import type {
  Coordination,
  GraderClient,
  WeightSource,
} from "../../lib/transport/transport.ts";
import { MemoryWeights } from "../../lib/transport/weights.ts";
import { graderMeter } from "../../services/grader/meter.ts";
import { createSharedGrader } from "../../services/grader/service.ts";
import type { Settings } from "./settings.ts";

export interface Links {
  coordination: Coordination;
  /** What this process's learner publishes. */
  published: MemoryWeights;
  weights: WeightSource;
  grader: GraderClient;
  /** The server of this process's learner or grader. */
  grpc: { port: number; setServing(serving: boolean): void } | null;
  close(): Promise<void>;
}

export async function openLinks(
  settings: Settings,
  metrics: Registry,
  log: Logger,
): Promise<Links> {
  const published = new MemoryWeights();
  const graderLog = log.child({ service: "grader" });
  const meter = settings.services.includes("grader")
    ? graderMeter(metrics)
    : null;
  const grader = createSharedGrader({
    pluginsFolder: settings.registry.pluginsFolder,
    servers: settings.registry.servers,
    sandbox: settings.sandbox,
    onEvent(event): void {
      meter?.(event);
      const { type, ...fields } = event;
      if (type === "refused") graderLog.warn(fields, "Refused a group");
      else if (type === "dropped") graderLog.info(fields, "Dropped a group");
      else if ("error" in fields && fields.error)
        graderLog.warn(fields, "A reward failed");
      else graderLog.debug(fields, "Graded a group");
    },
  });
  if (settings.redisUrl !== null) {
    return remoteLinks(
      settings,
      settings.redisUrl,
      { published, grader, metrics },
      log,
    );
  }
  const coordination = memoryCoordination();
  return {
    coordination,
    published,
    weights: published,
    grader,
    grpc: null,
    close: () => grader.close().then(() => coordination.close()),
  };
}

async function remoteLinks(
  settings: Settings,
  url: string,
  own: { published: MemoryWeights; grader: Grader; metrics: Registry },
  log: Logger,
): Promise<Links> {
  const { services, host, security, leaseMs } = settings;
  const { connectRedis } = await import(
    "../../lib/transport/redis/coordination.ts"
  );
  const { startGrpcServer } = await import("../../lib/grpc/server.ts");
  const { RemoteGrader } = await import("../../lib/grpc/grader-client.ts");
  const { RemoteWeights } = await import("../../lib/grpc/weights-client.ts");

  const coordination = connectRedis({
    url,
    prefix: settings.redisPrefix,
    leaseMs,
    onTrouble: (message) => log.warn(message),
    onRecovery: () => log.info("Connected to Redis"),
  });
  reading(
    own.metrics,
    "cohort_redis_up",
    "1 if this service can use Redis.",
    () => Number(coordination.trouble() === null),
  );
  const sent = new Counter({
    name: "cohort_weights_sent_bytes_total",
    help: "Weights that this learner has sent to workers.",
    registers: services.includes("learner") ? [own.metrics] : [],
  });
  const served = {
    onSent: (bytes: number): void => sent.inc(bytes),
    weights: services.includes("learner") ? own.published : undefined,
    grader: services.includes("grader") ? own.grader : undefined,
  };
  const port = settings.grpcPort;
  // A learner's weights are of no use once it has handed its job back.
  const drainMs = served.weights ? 0 : 1000 * settings.drainSeconds;
  const grpc =
    served.weights || served.grader
      ? await startGrpcServer({ host, port, security, drainMs, ...served })
      : null;
  const { roster } = coordination;
  const weights = new RemoteWeights({
    roster,
    security,
    cacheFolder: cacheFolder(),
  });
  const grader = new RemoteGrader({ roster, security });

  return {
    coordination,
    published: own.published,
    weights,
    grader,
    grpc,
    async close(): Promise<void> {
      await grpc?.close();
      await Promise.all([weights.close(), grader.close(), own.grader.close()]);
      await coordination.close();
    },
  };
}
