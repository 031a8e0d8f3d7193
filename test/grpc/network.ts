/** Servers, clients and a wire that can fail, each for one test, on loopback. */

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";
import { RemoteGrader } from "../../lib/grpc/grader-client.ts";
import { clientSettings, Peer } from "../../lib/grpc/peer.ts";
import { startGrpcServer } from "../../lib/grpc/server.ts";
import { RemoteWeights } from "../../lib/grpc/weights-client.ts";
import { memoryCoordination } from "../../lib/transport/memory.ts";
import { scratch } from "../setup/scratch.ts";

export const PLAIN = { token: null, tls: null };

export async function serve(options) {
  const server = await startGrpcServer({
    host: "127.0.0.1",
    port: 0,
    security: PLAIN,
    drainMs: 0,
    ...options,
  });
  onTestFinished(() => server.close());
  return { ...server, address: `127.0.0.1:${server.port}` };
}

/** A roster, and clients that go by it. */
export function network() {
  const { roster, queues } = memoryCoordination();
  const closing = (client) => {
    onTestFinished(() => client.close());
    return client;
  };
  const settings = { roster, security: PLAIN, patienceMs: 60_000 };
  return {
    roster,
    queues,
    join: (service, address, line = null) =>
      roster.join({ id: randomUUID(), service, startedAt: "", address, line }),
    weights: (options = {}) =>
      closing(
        new RemoteWeights({ ...settings, cacheFolder: scratch(), ...options }),
      ),
    grader: (options = {}) =>
      closing(new RemoteGrader({ ...settings, ...options })),
    peer: (address, options = {}) =>
      closing(
        new Peer(
          "server",
          address,
          clientSettings({ ...settings, ...options }),
        ),
      ),
  };
}

/**
 * Stands between clients and a server. `onData` sees each piece that the server
 * sends, before the client does, and may change it.
 */
export async function wireTo(port) {
  const pairs = new Set();
  let frozen = false;
  const wire = {
    address: "",
    /** Bytes that the server has sent. */
    bytes: 0,
    onData(_piece) {},
    connections: () => pairs.size,
    cut() {
      for (const pair of pairs) for (const socket of pair) socket.destroy();
    },
    /** As a stopped process does, it accepts connections and says nothing. */
    freeze(on = true) {
      frozen = on;
      for (const pair of pairs) {
        for (const socket of pair) on ? socket.pause() : socket.resume();
      }
    },
  };
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port, host: "127.0.0.1", noDelay: true });
    const pair = [client, upstream];
    pairs.add(pair);
    client.on("data", (piece) => upstream.write(piece));
    upstream.on("data", (piece) => {
      wire.bytes += piece.length;
      wire.onData(piece);
      client.write(piece);
    });
    for (const socket of pair) {
      if (frozen) socket.pause();
      socket.on("error", () => {});
      socket.on("close", () => {
        pairs.delete(pair);
        for (const end of pair) end.destroy();
      });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  wire.address = `127.0.0.1:${server.address().port}`;
  onTestFinished(() => {
    server.close();
    wire.cut();
  });
  return wire;
}

export async function collect(stream) {
  const all = [];
  for await (const item of stream) all.push(item);
  return all;
}
