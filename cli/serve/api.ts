import type { AddressInfo } from "node:net";
import { JobStore } from "../../lib/store/job-store.ts";
import { buildApi } from "../../services/api/app.ts";
import { meterCluster, meterRequests } from "../../services/api/meter.ts";
import { readTokens } from "../../services/api/tokens.ts";
import type { Context } from "./start.ts";

export async function start(
  context: Pick<Context, "settings" | "links" | "metrics" | "log">,
  doubtsStore: () => boolean,
): Promise<{ port: number; close(): Promise<void> }> {
  const { settings, links, metrics, log } = context;
  const { coordination, weights } = links;
  const { host, port, registry, tokensFile } = settings;
  const { uploadMegabytes, requestsPerMinute } = settings;
  const store = new JobStore(registry.dataFolder);
  const app = await buildApi({
    tokens: tokensFile === undefined ? null : readTokens(tokensFile),
    store,
    doubtsStore,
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
