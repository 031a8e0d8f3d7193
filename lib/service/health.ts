/** Liveness, readiness and Prometheus routes, on a port of their own. */

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Registry } from "prom-client";
import { messageOf } from "../errors.ts";

interface HealthServer {
  port: number;
  close(): void;
}

/** `trouble` says why the service is not ready, or gives null. */
export async function startHealthServer(
  { host, port }: { host: string; port: number },
  trouble: () => string | null,
  metrics: Registry,
): Promise<HealthServer> {
  function answer(path: string | undefined): [number, object] {
    if (path === "/healthz") return [200, { status: "ok" }];
    if (path !== "/readyz") {
      return [
        404,
        { reason: "The routes are /healthz, /readyz and /metrics." },
      ];
    }
    const reason = trouble();
    return reason === null
      ? [200, { status: "ok" }]
      : [503, { status: "unavailable", reason }];
  }

  const server = createServer((request, response) => {
    const path = request.url?.split("?")[0];
    if (path === "/metrics") {
      const headers = { "content-type": metrics.contentType };
      return void metrics.metrics().then(
        (text) => response.writeHead(200, headers).end(text),
        (error) => response.writeHead(500, headers).end(messageOf(error)),
      );
    }
    const [status, body] = answer(path);
    response.writeHead(status, { "content-type": "application/json" });
    response.end(JSON.stringify(body));
  });
  await once(server.listen(port, host), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    close: () => server.close().closeAllConnections(),
  };
}
