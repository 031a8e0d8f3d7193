/** Wires the services of one process to the transport, and to their listeners. */

import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import { CohortError, isSystemError, messageOf } from "../../lib/errors.ts";
import { createRegistry } from "../../lib/monitoring/registry.ts";
import { hostAndPort, reachableHost } from "../../lib/service/addresses.ts";
import { startHealthServer } from "../../lib/service/health.ts";
import { requireStore, withUpkeep } from "../../lib/store/upkeep.ts";
import type { Membership, Service } from "../../lib/transport/transport.ts";
import { type Links, openLinks } from "./links.ts";
import { flagOf, type Settings } from "./settings.ts";

/** What each service's own wiring is given. */
export interface Context {
  id: string;
  settings: Settings;
  links: Links;
  membership: Membership;
  metrics: Registry;
  log: Logger;
  /** Aborts when the service should drain. */
  signal: AbortSignal;
}

export interface Running {
  addresses: { url: string; metricsUrl: string; grpcAddress: string | null };
  /** Rejects if a service's loop does. */
  failed: Promise<unknown>;
  /** Waits for the loops, which end once the signal has aborted. */
  close(): Promise<void>;
}

/** Each loads only what it needs, so a grader starts without the engine's code. */
const LOOPS: Partial<Record<Service, (context: Context) => Promise<void>>> = {
  learner: async (context) => (await import("./learner.ts")).run(context),
  "rollout-worker": async (context) =>
    (await import("./rollout-worker.ts")).run(context),
};

export async function startServices(
  settings: Settings,
  log: Logger,
  signal: AbortSignal,
): Promise<Running> {
  const { services, host, leaseMs, retentionDays } = settings;
  const { dataFolder } = settings.registry;
  requireStore(services, dataFolder, log);
  const metrics = createRegistry();
  const links = await openLinks(settings, metrics, log);
  const { coordination, grpc } = links;
  let storeDoubt: string | null = null;
  const onDoubt = (message: string | null): void => {
    storeDoubt = message;
  };
  const doubtsStore = (): boolean => storeDoubt !== null;
  const api = services.includes("api")
    ? await listening(
        (await import("./api.ts")).start(
          { settings, links, metrics, log },
          doubtsStore,
        ),
        settings,
        "port",
      )
    : null;
  const key = api ? "metricsPort" : "port";
  const health = await listening(
    startHealthServer(
      { host, port: settings[key] },
      () =>
        signal.aborted
          ? "It is draining."
          : (storeDoubt ?? coordination.trouble()),
      metrics,
    ),
    settings,
    key,
  );
  const advertised = settings.advertiseHost ?? reachableHost(host);
  const grpcAddress = grpc && hostAndPort(advertised, grpc.port);

  const instance = `${hostname()}-${randomBytes(3).toString("hex")}`;
  const startedAt = new Date().toISOString();
  const loops = services.map(async (service) => {
    const id = `${service}-${instance}`;
    const serves = service === "learner" || service === "grader";
    const address = serves ? grpcAddress : null;
    const member = { id, service, startedAt, address, line: null };
    const membership = await coordination.roster.join(member);
    const own = {
      id,
      membership,
      metrics,
      log: log.child({ service, member: id }),
    };
    const { roster } = coordination;
    await withUpkeep(
      { service, dataFolder, retentionDays, roster, leaseMs, onDoubt, ...own },
      (LOOPS[service] ?? untilDraining)({ settings, links, signal, ...own }),
    ).finally(() => membership.leave());
  });
  const ended = Promise.all(loops);

  return {
    addresses: {
      url: `http://${hostAndPort(host, (api ?? health).port)}`,
      metricsUrl: `http://${hostAndPort(host, health.port)}/metrics`,
      grpcAddress,
    },
    failed: ended,
    async close(): Promise<void> {
      grpc?.setServing(false);
      // The API stops taking jobs at once. Health routes answer until the end.
      await Promise.all([ended, api?.close()]);
      await links.close();
      health.close();
    },
  };
}

function untilDraining({ signal }: Context): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    signal.addEventListener("abort", () => resolve());
  });
}

async function listening<Server>(
  starting: Promise<Server>,
  settings: Settings,
  key: "port" | "metricsPort",
): Promise<Server> {
  try {
    return await starting;
  } catch (error) {
    if (!isSystemError(error)) throw error;
    throw new CohortError(
      `Cannot listen on ${hostAndPort(settings.host, settings[key])} (${messageOf(error)}). Change ${flagOf(key)} or ${flagOf("host")}.`,
    );
  }
}
