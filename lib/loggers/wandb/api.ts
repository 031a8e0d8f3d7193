/** The three calls of W&B's API that logging needs, as its own client makes them. */

import type { Dispatcher } from "undici";
import { z } from "zod";
import { CohortError, messageOf } from "../../errors.ts";
import { jsonIn } from "../../json.ts";
import { proxyAwareAgent } from "../../proxy.ts";
import { quoted, type Server } from "../../servers/registry.ts";

interface RunName {
  entity: string | null;
  project: string;
  /** The run's id, and not what is shown. */
  name: string;
}

interface RunSettings extends RunName {
  /** The server's own id, if it has the run already. */
  id: string | null;
  displayName: string;
  groupName: string | null;
  tags: string[];
  config: string;
}

const STATUS = `query RunResumeStatus($project: String, $entity: String, $name: String!) {
  model(name: $project, entityName: $entity) {
    bucket(name: $name, missingOk: true) { id summaryMetrics historyLineCount historyTail }
  }
}`;

const UPSERT = `mutation UpsertBucket($id: String, $name: String, $project: String, $entity: String,
  $groupName: String, $displayName: String, $config: JSONString, $tags: [String!]) {
  upsertBucket(input: { id: $id, name: $name, modelName: $project, entityName: $entity,
    groupName: $groupName, displayName: $displayName, config: $config, tags: $tags }) {
    bucket { project { name entity { name } } }
  }
}`;

const statusSchema = z.object({
  id: z.string(),
  /** JSON: the newest value of each name. */
  summaryMetrics: z.string().nullish(),
  historyLineCount: z.int().nullish(),
  /** JSON: a list of the last lines, each of which is JSON again. */
  historyTail: z.string().nullish(),
});
const named = z.object({ name: z.string() });
const projectSchema = named.extend({ entity: named });
const errorsSchema = z.object({
  errors: z.array(z.object({ message: z.string() })).min(1),
});

export type RunStatus = z.output<typeof statusSchema>;

const LIMITS = {
  headersTimeout: 30_000,
  bodyTimeout: 30_000,
  maxResponseSize: 2 ** 24,
};
let agent: Promise<Dispatcher> | undefined;

/** A call rejects with a message that holds no secret. */
export class WandbApi {
  readonly #server: Server;

  constructor(server: Server) {
    this.#server = server;
  }

  /** Null if the server has no such run. */
  async status(run: RunName, signal: AbortSignal): Promise<RunStatus | null> {
    const model = z.object({ bucket: statusSchema.nullable() }).nullable();
    const data = await this.#ask(STATUS, run, z.object({ model }), signal);
    return data.model?.bucket ?? null;
  }

  /** Makes the run or takes it up again. Gives the path of its stream. */
  async upsert(run: RunSettings, signal: AbortSignal): Promise<string> {
    const bucket = z.object({ project: projectSchema });
    const schema = z.object({ upsertBucket: z.object({ bucket }) });
    const data = await this.#ask(UPSERT, run, schema, signal);
    const { entity, name } = data.upsertBucket.bucket.project;
    const parts = [entity.name, name, run.name].map(encodeURIComponent);
    return `/files/${parts.join("/")}/file_stream`;
  }

  async post(path: string, body: object, signal: AbortSignal): Promise<string> {
    const { url, key } = this.#server;
    const basic = Buffer.from(`api:${key}`).toString("base64");
    agent ??= proxyAwareAgent(LIMITS);
    const { request } = await import("undici");
    let status: number;
    let text: string;
    try {
      const response = await request(url.replace(/\/+$/, "") + path, {
        method: "POST",
        headers: {
          "content-type": "application/json",
          "user-agent": "cohort-rl",
          ...(key && { authorization: `Basic ${basic}` }),
        },
        body: JSON.stringify(body),
        dispatcher: await agent,
        signal,
      });
      status = response.statusCode;
      text = await response.body.text();
    } catch (error) {
      const { code = messageOf(error) } = error as { code?: string };
      throw this.#fault(`cannot be reached (${code})`);
    }
    if (status < 300) return text;
    if (status === 401) throw this.#fault("refused the key (401)");
    const answer = text.replaceAll(basic, "[key]");
    throw this.#fault(`answered ${status} ${answer}`);
  }

  async #ask<Schema extends z.ZodType>(
    query: string,
    variables: object,
    schema: Schema,
    signal: AbortSignal,
  ): Promise<z.output<Schema>> {
    const operationName = /^\w+ (\w+)/.exec(query)?.[1];
    const body = { query, variables, operationName };
    const answer = jsonIn(await this.post("/graphql", body, signal));
    const [refusal] = errorsSchema.safeParse(answer).data?.errors ?? [];
    if (refusal) throw this.#fault(`answered: ${refusal.message}`);
    const result = schema.safeParse((answer as { data?: unknown })?.data);
    if (result.success) return result.data;
    throw this.#fault("did not answer as W&B does");
  }

  #fault(what: string): CohortError {
    const { label } = this.#server;
    const cause = quoted(what, this.#server).replace(/\.$/, "");
    return new CohortError(`the server ${label} ${cause}.`);
  }
}
