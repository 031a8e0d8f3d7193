/** A service's gRPC server: weights or grading, with health and reflection. */

import { isIPv6 } from "node:net";
import { logVerbosity, Server, setLogVerbosity } from "@grpc/grpc-js";
import { HealthImplementation } from "grpc-health-check";
import { CohortError } from "../errors.ts";
import type { GraderClient } from "../transport/transport.ts";
import type { MemoryWeights } from "../transport/weights.ts";
import { GraderServiceService } from "./generated/cohort/v1/grader.ts";
import { WeightsServiceService } from "./generated/cohort/v1/weights.ts";
import { graderService } from "./grader-service.ts";
import { SERVER_OPTIONS } from "./limits.ts";
import { reflectionOf } from "./reflection.ts";
import {
  type GrpcSecurity,
  serverCredentials,
  tokenCheck,
} from "./security.ts";
import { weightsService } from "./weights-service.ts";

interface GrpcServerOptions {
  host: string;
  /** 0 picks a free one. */
  port: number;
  security: GrpcSecurity;
  weights?: MemoryWeights;
  /** Called with the size of each chunk of weights. */
  onSent?: (bytes: number) => void;
  grader?: GraderClient;
  /** How long `close` lets calls go on. The default is 5 s. */
  drainMs?: number;
}

interface GrpcServer {
  port: number;
  /** What the health service says, which is true at first. Calls are not affected. */
  setServing(serving: boolean): void;
  /** Takes no new calls, ends watches, and cuts what is left after `drainMs`. */
  close(): Promise<void>;
}

export async function startGrpcServer(
  options: GrpcServerOptions,
): Promise<GrpcServer> {
  const { security, weights, grader, drainMs = 5000 } = options;
  // gRPC would print its errors, which we report ourselves, amid the JSON log.
  if (!process.env.GRPC_VERBOSITY) setLogVerbosity(logVerbosity.NONE);
  const interceptors = tokenCheck(security);
  const server = new Server({ ...SERVER_OPTIONS, interceptors });
  const closing = new AbortController();

  const protos = new Map<string, string>();
  if (weights) {
    const service = weightsService(weights, closing.signal, options.onSent);
    server.addService(WeightsServiceService, service);
    protos.set("cohort.v1.WeightsService", "weights.proto");
  }
  if (grader) {
    server.addService(GraderServiceService, graderService(grader));
    protos.set("cohort.v1.GraderService", "grader.proto");
  }
  const health = new HealthImplementation();
  health.addToServer(server);
  const setServing = (serving: boolean): void => {
    const up = serving && !closing.signal.aborted;
    for (const name of ["", ...protos.keys()]) {
      health.setStatus(name, up ? "SERVING" : "NOT_SERVING");
    }
  };
  setServing(true);
  reflectionOf([...protos.values()]).addToServer(server);

  const port = await listen(server, options);
  let closed: Promise<void> | undefined;
  return {
    port,
    setServing,
    close(): Promise<void> {
      closing.abort();
      setServing(false);
      closed ??= shutDown(server, drainMs);
      return closed;
    },
  };
}

function listen(
  server: Server,
  { host, port, security }: GrpcServerOptions,
): Promise<number> {
  const address = `${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const credentials = serverCredentials(security);
  return new Promise((resolve, reject) => {
    server.bindAsync(`dns:${address}`, credentials, (error, bound) => {
      if (!error) return resolve(bound);
      server.forceShutdown();
      const reason = error.message.includes("EADDRINUSE")
        ? "the port is in use. Stop what is using it, or set --grpc-port to another, or to 0 for any free one."
        : `${error.message}. Check --host and --grpc-port.`;
      reject(new CohortError(`Cannot serve gRPC on ${address}: ${reason}`));
    });
  });
}

async function shutDown(server: Server, drainMs: number): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  await new Promise((resolve) => {
    timer = setTimeout(resolve, drainMs);
    server.tryShutdown(resolve);
  });
  clearTimeout(timer);
  server.forceShutdown();
}
