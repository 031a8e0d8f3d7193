/** A worker's side of the pools that jobs name. None of it needs the engine. */

import { setMaxListeners } from "node:events";
import type { Precision, Quantize } from "../../lib/engine/engine.ts";
import { OutageError } from "../../lib/errors.ts";
import { loadTokenizer, type Tokenizer } from "../../lib/model/tokenizer.ts";
import { PoolClient } from "../../lib/pools/client.ts";
import { Connection } from "../../lib/pools/connection.ts";
import { locatePool, type ModelForm } from "../../lib/pools/pool.ts";
import type { Servers } from "../../lib/servers/registry.ts";
import type { Model, Models } from "./models.ts";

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
  readonly #local = new Map<string, LocalServer>();
  /** By folder. The most recently used comes last. */
  readonly #tokenizers = new Map<string, Tokenizer>();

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
    const models = new LocalServer(async (folder, form) => ({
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
    const tokenizer = this.#tokenizers.get(folder) ?? loadTokenizer(folder);
    this.#tokenizers.delete(folder);
    this.#tokenizers.set(folder, tokenizer);
    for (const oldest of this.#tokenizers.keys()) {
      if (this.#tokenizers.size > MAX_TOKENIZERS)
        this.#tokenizers.delete(oldest);
    }
    return tokenizer;
  }

  async close(): Promise<void> {
    this.#closing.abort(new OutageError("The worker is stopping."));
    await Promise.all([...this.#local.values()].map((one) => one.close()));
  }
}

type Start = (folder: string, form: ModelForm) => Promise<Model>;

/** One server at a time. Another base model takes its place. */
class LocalServer implements Models {
  readonly #start: Start;
  #open: { key: string; model: Promise<Model> } | undefined;

  constructor(start: Start) {
    this.#start = start;
  }

  open(
    folder: string,
    precision: Precision,
    quantize?: Quantize,
  ): Promise<Model> {
    const key = `${precision} ${quantize ?? null} ${folder}`;
    if (this.#open?.key === key) return this.#open.model;
    const model = this.close().then(() =>
      this.#start(folder, { precision, quantize }),
    );
    this.#open = { key, model };
    model.catch(() => {
      if (this.#open?.model === model) this.#open = undefined;
    });
    return model;
  }

  async discard(model: Model): Promise<void> {
    const open = this.#open;
    if ((await open?.model.catch(() => null)) !== model) return;
    if (this.#open === open) await this.close();
  }

  async close(): Promise<void> {
    const open = this.#open;
    this.#open = undefined;
    await open?.model.then(({ engine }) => engine.close()).catch(() => {});
  }
}

function mismatch(label: string): OutageError {
  return new OutageError(
    `The learner's servers file gives ${label} another type than this worker's does.`,
  );
}
