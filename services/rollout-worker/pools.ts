/** A worker's side of the pools that jobs name. None of it needs the engine. */

import { setMaxListeners } from "node:events";
import { LRUCache } from "lru-cache";
import { OutageError } from "../../lib/errors.ts";
import { loadTokenizer, type Tokenizer } from "../../lib/model/tokenizer.ts";
import { PoolClient } from "../../lib/pools/client.ts";
import { Connection } from "../../lib/pools/connection.ts";
import { locatePool } from "../../lib/pools/pool.ts";
import type { Servers } from "../../lib/servers/registry.ts";
import type { Models } from "./models.ts";
import { OwnServer } from "./own-server.ts";

const MAX_TOKENIZERS = 4;

export interface PoolsOptions {
  /** For a server that this worker runs. The default is every core. */
  threads?: number | null;
  /** How long a reply waits while no server can give it. */
  patienceMs?: number;
}

export class Pools {
  readonly #servers: Servers;
  readonly #options: PoolsOptions;
  readonly #closing = new AbortController();
  readonly #clients = new Map<string, PoolClient>();
  readonly #local = new Map<string, OwnServer>();
  readonly #tokenizers = new LRUCache<string, Tokenizer>({
    max: MAX_TOKENIZERS,
    memoMethod: (folder) => loadTokenizer(folder),
  });

  constructor(servers: Servers, options: PoolsOptions = {}) {
    setMaxListeners(0, this.#closing.signal);
    this.#servers = servers;
    this.#options = options;
  }

  /** Shared by every job on that pool, so that its limits hold for them together. */
  client(name: string): PoolClient {
    const known = this.#clients.get(name);
    if (known) return known;
    const pool = locatePool(name, this.#servers);
    if (pool.kind !== "remote") throw mismatch(pool.label);
    const client = new PoolClient({
      ...pool,
      servers: pool.servers.map(
        (one) => new Connection(one, this.#closing.signal),
      ),
      patienceMs: this.#options.patienceMs,
    });
    this.#clients.set(name, client);
    return client;
  }

  /** This worker's own server for that pool, in place of an engine. */
  models(name: string): Models {
    const known = this.#local.get(name);
    if (known) return known;
    const pool = locatePool(name, this.#servers);
    if (pool.kind !== "local") throw mismatch(pool.label);
    const models = new OwnServer(async (folder, form) => ({
      tokenizer: this.tokenizer(folder),
      engine: await pool.start(folder, {
        ...form,
        threads: this.#options.threads,
      }),
    }));
    this.#local.set(name, models);
    return models;
  }

  tokenizer(folder: string): Tokenizer {
    return this.#tokenizers.memo(folder);
  }

  async close(): Promise<void> {
    this.#closing.abort(new OutageError("The worker is stopping."));
    await Promise.all([...this.#local.values()].map((one) => one.close()));
  }
}

function mismatch(label: string): OutageError {
  return new OutageError(
    `The learner's servers file gives ${label} another type than this worker's does.`,
  );
}
