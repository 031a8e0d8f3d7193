/** Liveness and readiness routes, for a service that serves no other HTTP. */

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

export interface HealthServer {
  port: number;
  close(): void;
}

/** `trouble` says why the service is not ready, or gives null. */
export async function startHealthServer(
  { host, port }: { host: string; port: number },
  trouble: () => string | null,
): Promise<HealthServer> {
  function answer(path: string | undefined): [number, object] {
    if (path === "/healthz") return [200, { status: "ok" }];
    if (path !== "/readyz") {
      return [404, { reason: "The routes are /healthz and /readyz." }];
    }
    const reason = trouble();
    return reason === null
      ? [200, { status: "ok" }]
      : [503, { status: "unavailable", reason }];
  }

  const server = createServer((request, response) => {
    const [status, body] = answer(request.url?.split("?")[0]);
    response.writeHead(status, { "content-type": "application/json" });
    response.end(JSON.stringify(body));
  });
  await once(server.listen(port, host), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    close: () => server.close().closeAllConnections(),
  };
}
