import type { AddressInfo } from "node:net";
import type { Logger } from "pino";
import { JobStore } from "../../lib/store/job-store.ts";
import type { Coordination } from "../../lib/transport/transport.ts";
import { buildApi } from "../../services/api/app.ts";
import { readTokens } from "../../services/api/tokens.ts";
import type { Settings } from "./settings.ts";

export async function start(
  settings: Settings,
  coordination: Coordination,
  log: Logger,
): Promise<{ port: number; close(): Promise<void> }> {
  const { host, port, registry, tokensFile } = settings;
  const { uploadMegabytes, requestsPerMinute } = settings;
  const app = await buildApi({
    tokens: tokensFile === undefined ? null : readTokens(tokensFile),
    store: new JobStore(registry.dataFolder),
    registry,
    coordination,
    limits: {
      ...(uploadMegabytes && { uploadBytes: uploadMegabytes * 2 ** 20 }),
      ...(requestsPerMinute && { requestsPerMinute }),
    },
    log: log.child({ service: "api" }),
  });
  await app.listen({ host, port });
  return {
    port: (app.server.address() as AddressInfo).port,
    close: () => app.close(),
  };
}
