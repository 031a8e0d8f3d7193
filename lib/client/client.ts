/**
 * The typed client of the REST API. Every call is safe to send twice, so each is
 * tried again while the network or the server has a passing fault.
 */

import { randomUUID } from "node:crypto";
import type * as api from "../api/schemas.ts";
import type { Diagnosis } from "../diagnosis/findings.ts";
import { InputError } from "../errors.ts";
import type { JobInput } from "../job/schema.ts";
import type { OnProgress } from "../progress.ts";
import { hasCode } from "./api-error.ts";
import { Connection, type Request } from "./connection.ts";
import { downloadRun } from "./download.ts";
import { followEvents, type JobEvent } from "./events.ts";
import { type OnRetry, Retries } from "./retries.ts";
import { uploadRequest } from "./upload.ts";

export interface ClientOptions {
  /** Such as `http://127.0.0.1:8080`. */
  url: string;
  token?: string;
  /** How often in a row a failed request is sent again. The default is 4. */
  retries?: number;
  /** Silence for this long breaks a request. The default is 60. */
  timeoutSeconds?: number;
  onRetry?: OnRetry;
}

/** Aborting makes a call reject with the signal's reason. */
type Call<Options = unknown> = Options & { signal?: AbortSignal };
type Paging<Options = unknown> = Call<Options & { pageSize?: number }>;

/** About five minutes. */
const RECONNECTS = 72;

export class CohortClient {
  readonly #connection: Connection;
  readonly #patience: { retries: number; onRetry?: OnRetry };

  constructor(options: ClientOptions) {
    const { url, token, retries = 4, timeoutSeconds = 60, onRetry } = options;
    if (!(retries >= 0 && timeoutSeconds > 0 && timeoutSeconds < 2e6)) {
      throw new InputError(
        "retries must be 0 or more, and timeoutSeconds above 0 and below 2,000,000.",
      );
    }
    this.#connection = new Connection(url, token, timeoutSeconds);
    this.#patience = { retries, onRetry };
  }

  /** Give a key of your own to make the call safe to repeat from another process. */
  async submit(
    job: JobInput,
    options: Call<{ idempotencyKey?: string }> = {},
  ): Promise<api.JobView> {
    const { idempotencyKey: key = randomUUID(), signal } = options;
    if (!/^[!-~]([ -~]{0,253}[!-~])?$/.test(key)) {
      throw new InputError(
        "An idempotency key must be 1 to 255 ASCII characters, with no space at an end.",
      );
    }
    const text = JSON.stringify(job);
    const headers = {
      "content-type": "application/json",
      "idempotency-key": key,
    };
    const body = (): string => text;
    const path = ["jobs"];
    return this.#json({ method: "POST", path, headers, body, signal }, "id");
  }

  /** Newest first. */
  listJobs(
    options: Paging<{ state?: api.JobView["state"] }> = {},
  ): AsyncGenerator<api.JobView> {
    return this.#items(["jobs"], options, { state: options.state });
  }

  getJob(id: string, { signal }: Call = {}): Promise<api.JobDetail> {
    return this.#json({ path: ["jobs", id], signal }, "id");
  }

  getDiagnosis(id: string, { signal }: Call = {}): Promise<Diagnosis> {
    return this.#json({ path: ["jobs", id, "diagnosis"], signal }, "findings");
  }

  deleteJob(id: string, { signal }: Call = {}): Promise<void> {
    return this.#delete({ path: ["jobs", id], signal }, "job-not-found");
  }

  pause(id: string, options: Call = {}): Promise<api.JobView> {
    return this.#act(id, "pause", options);
  }

  resume(id: string, options: Call = {}): Promise<api.JobView> {
    return this.#act(id, "resume", options);
  }

  cancel(id: string, options: Call = {}): Promise<api.JobView> {
    return this.#act(id, "cancel", options);
  }

  listMetrics(
    id: string,
    options: Paging = {},
  ): AsyncGenerator<api.MetricsLine> {
    return this.#items(["jobs", id, "metrics"], options);
  }

  listSamples(id: string, options: Paging = {}): AsyncGenerator<api.Sample> {
    return this.#items(["jobs", id, "samples"], options);
  }

  /** From the job's first event, or the one past `after`, to its `end` event. */
  events(
    id: string,
    options: Call<{ after?: string; reconnects?: number }> = {},
  ): AsyncGenerator<JobEvent> {
    const { after, signal, reconnects: retries = RECONNECTS } = options;
    return followEvents(this.#connection, {
      job: id,
      after,
      signal,
      connecting: this.#retries(signal),
      reconnecting: new Retries({ ...this.#patience, retries, signal }),
    });
  }

  listArtifacts(id: string, options: Call = {}): Promise<api.Artifact[]> {
    return this.#list(["jobs", id, "artifacts"], options);
  }

  /** Copies the run into a new or empty folder, and returns what it copied. */
  download(
    id: string,
    folder: string,
    { signal, onProgress }: Call<{ onProgress?: OnProgress }> = {},
  ): Promise<api.Artifact[]> {
    return downloadRun({
      connection: this.#connection,
      job: id,
      folder,
      list: () => this.listArtifacts(id, { signal }),
      retries: () => this.#retries(signal),
      signal,
      onProgress,
    });
  }

  /** A job names the file by the `path` that this returns. */
  async uploadDataset(
    file: string,
    options: Call<{ name?: string; onProgress?: OnProgress }> = {},
  ): Promise<api.Dataset> {
    return this.#json(await uploadRequest(file, options), "id");
  }

  /** Newest first. */
  listDatasets(options: Paging = {}): AsyncGenerator<api.Dataset> {
    return this.#items(["datasets"], options);
  }

  getDataset(id: string, { signal }: Call = {}): Promise<api.Dataset> {
    return this.#json({ path: ["datasets", id], signal }, "id");
  }

  deleteDataset(id: string, { signal }: Call = {}): Promise<void> {
    return this.#delete(
      { path: ["datasets", id], signal },
      "dataset-not-found",
    );
  }

  listRecipes(options: Call = {}): Promise<api.Recipe[]> {
    return this.#list(["recipes"], options);
  }

  getCluster({ signal }: Call = {}): Promise<api.Cluster> {
    return this.#json({ path: ["cluster"], signal }, "members");
  }

  #retries(signal: AbortSignal | undefined): Retries {
    return new Retries({ ...this.#patience, signal });
  }

  #json<Body>(request: Request, key: NoInfer<keyof Body>): Promise<Body> {
    return this.#retries(request.signal).run(() =>
      this.#connection.json<Body>(request, key),
    );
  }

  #act(id: string, action: string, { signal }: Call): Promise<api.JobView> {
    const path = ["jobs", id, action];
    return this.#json({ method: "POST", path, signal }, "id");
  }

  async #delete(request: Request, gone: string): Promise<void> {
    let tries = 0;
    await this.#retries(request.signal).run(async () => {
      tries++;
      try {
        const reply = await this.#connection.send({
          ...request,
          method: "DELETE",
        });
        if (reply.status === 204) return reply.discard();
        throw this.#connection.unexpected(reply, "but not as the API does");
      } catch (error) {
        // An earlier try, whose reply was lost, has done the work.
        if (tries === 1 || !hasCode(error, gone)) throw error;
      }
    });
  }

  async #list<Item>(path: string[], { signal }: Call): Promise<Item[]> {
    const list = await this.#json<{ items: Item[] }>({ path, signal }, "items");
    return list.items;
  }

  async *#items<Item>(
    path: string[],
    { pageSize: limit, signal }: Paging,
    filter: Request["query"] = {},
  ): AsyncGenerator<Item> {
    let cursor: string | undefined;
    do {
      const request = { path, query: { ...filter, limit, cursor }, signal };
      const page = await this.#json<api.LogPage<Item>>(request, "items");
      if (page.unreadable > 0) {
        process.emitWarning(
          `Damaged lines of ${path.join("/")} were passed over: ${page.unreadable}.`,
          "CohortWarning",
        );
      }
      yield* page.items;
      cursor = page.next ?? undefined;
    } while (cursor !== undefined);
  }
}
