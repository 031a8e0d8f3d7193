/** A TCP proxy on loopback, whose connections can be cut, or stalled in a transfer. */

import { once } from "node:events";
import net from "node:net";

const FRAME_HEADER = 9;
const DATA_FRAME = 0;
/** Only weights make so long a frame on a learner's connections. */
const WEIGHTS_BYTES = 4096;

export class TcpProxy {
  /** New connections are reset while this is set. */
  refusing = false;
  /** If set, it is given the next link that carries weights, stalled in a frame. */
  onTransfer = null;
  #links = new Set();
  #server;

  /** `http2` has the server's frames followed, for `onTransfer`. */
  constructor(targetPort, { http2 = false } = {}) {
    this.#server = net.createServer({ noDelay: true }, (client) => {
      client.on("error", () => {});
      if (this.refusing) client.resetAndDestroy();
      else this.#join(client, targetPort, http2);
    });
  }

  async listen(host = "127.0.0.1", port = 0) {
    await once(this.#server.listen(port, host), "listening");
    return this.#server.address().port;
  }

  /** Gives the number of connections that were open. */
  cut() {
    const links = [...this.#links];
    for (const link of links) link.cut();
    return links.length;
  }

  close() {
    this.#server.close();
    this.cut();
  }

  #join(client, port, http2) {
    const server = net.connect({ host: "127.0.0.1", port, noDelay: true });
    const link = {
      clientPort: client.remotePort,
      cut: () => {
        this.#links.delete(link);
        client.destroy();
        server.destroy();
      },
    };
    this.#links.add(link);
    client.on("close", link.cut).pipe(server);
    server.on("error", link.cut).on("close", () => client.end());
    if (http2) this.#forwardFrames(server, client, link);
    else server.pipe(client);
  }

  #forwardFrames(server, client, link) {
    let held = Buffer.alloc(0);
    let stalled = false;
    server.on("data", (chunk) => {
      held = Buffer.concat([held, chunk]);
      while (!stalled && held.length >= FRAME_HEADER) {
        const size = FRAME_HEADER + held.readUIntBE(0, 3);
        if (held.length < size) return;
        const trap = this.onTransfer;
        stalled = !!trap && held[3] === DATA_FRAME && size > WEIGHTS_BYTES;
        client.write(held.subarray(0, stalled ? size >> 1 : size));
        held = held.subarray(size);
        if (stalled) trap(link);
      }
    });
  }
}
