import { once } from "node:events";
import {
  createServer,
  type IncomingMessage,
  type RequestListener,
  type ServerResponse,
} from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

export const HASTY = { attempts: 2, pauseMs: 1, stallMs: 20_000 };

/** Serves on loopback until the test ends, and records the requests. */
export async function serve(listener: RequestListener) {
  const requests: IncomingMessage[] = [];
  const server = createServer((request, response) => {
    requests.push(request);
    listener(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  const { port } = server.address() as AddressInfo;
  return { url: `http://127.0.0.1:${port}`, requests };
}

/** Answers with the range asked for, and hangs up after `limit` bytes of it. */
export function sendFile(
  request: IncomingMessage,
  response: ServerResponse,
  content: Buffer,
  limit = Infinity,
) {
  const start = Number(
    /^bytes=(\d+)-$/.exec(request.headers.range ?? "")?.[1] ?? 0,
  );
  const rest = content.subarray(start);
  if (start > 0 && rest.length === 0) return void response.writeHead(416).end();
  response.writeHead(start > 0 ? 206 : 200, { "content-length": rest.length });
  if (rest.length <= limit) return void response.end(rest);
  response.write(rest.subarray(0, limit));
  setTimeout(() => response.destroy(), 100);
}
