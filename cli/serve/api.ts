import type { AddressInfo } from "node:net";
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import { JobStore } from "../../lib/store/job-store.ts";
import { buildApi } from "../../services/api/app.ts";
import { meterCluster, meterRequests } from "../../services/api/meter.ts";
import { readTokens } from "../../services/api/tokens.ts";
import type { Links } from "./links.ts";
import type { Settings } from "./settings.ts";

export async function start(
  settings: Settings,
  { coordination, weights }: Links,
  metrics: Registry,
  log: Logger,
): Promise<{ port: number; close(): Promise<void> }> {
  const { host, port, registry, tokensFile } = settings;
  const { uploadMegabytes, requestsPerMinute } = settings;
  const store = new JobStore(registry.dataFolder);
  const app = await buildApi({
    tokens: tokensFile === undefined ? null : readTokens(tokensFile),
    store,
    registry,
    coordination,
    limits: {
      ...(uploadMegabytes && { uploadBytes: uploadMegabytes * 2 ** 20 }),
      ...(requestsPerMinute && { requestsPerMinute }),
    },
    chat: { weights, models: settings.chatModels, threads: settings.threads },
    log: log.child({ service: "api" }),
  });
  meterRequests(metrics, app);
  meterCluster(metrics, coordination, store, registry.dataFolder);
  await app.listen({ host, port });
  return {
    port: (app.server.address() as AddressInfo).port,
    close: () => app.close(),
  };
}
