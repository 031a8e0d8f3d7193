/** A real API on a loopback port, with folders, tokens and a log of its own. */

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { JobStore } from "../../lib/store/job-store.ts";
import { memoryCoordination } from "../../lib/transport/memory.ts";
import { buildApi } from "../../services/api/app.ts";
import { readTokens } from "../../services/api/tokens.ts";
import { learnerOf } from "./records.ts";

export const TOKENS = {
  red: "red-writes-0123456789",
  redReader: "red-reads-0123456789",
  blue: "blue-writes-0123456789",
};

export const QUICK = { extends: "quickstart" };

export function makeRegistry(root) {
  const [dataFolder, pluginsFolder, filesFolder] = [
    "data",
    "plugins",
    "files",
  ].map((name) => join(root, name));
  for (const folder of [dataFolder, pluginsFolder, filesFolder]) {
    mkdirSync(folder);
  }
  writeFileSync(join(pluginsFolder, "letters.ts"), "export default () => 1;");
  writeFileSync(join(filesFolder, "sums.jsonl"), '{"prompt":"1+1","gold":2}\n');
  return { dataFolder, pluginsFolder, filesFolder, models: null };
}

export async function startApi(options = {}) {
  const root = mkdtempSync(join(tmpdir(), "cohort-api-"));
  const registry = makeRegistry(root);
  const entries = [
    { team: "red", role: "write", token: TOKENS.red },
    { team: "red", role: "read", token: TOKENS.redReader },
    { team: "blue", role: "write", token: TOKENS.blue },
  ];
  writeFileSync(join(root, "tokens.json"), JSON.stringify(entries));
  const logged = [];
  const store = new JobStore(registry.dataFolder);
  const coordination = options.coordination ?? memoryCoordination();
  const app = await buildApi({
    store,
    registry,
    coordination,
    tokens: readTokens(join(root, "tokens.json")),
    log: pino(
      { level: "trace" },
      { write: (line) => logged.push(JSON.parse(line)) },
    ),
    ...options,
  });
  const url = await app.listen({ host: "127.0.0.1", port: 0 });

  /** A request that is not yet ended. `response` resolves with its head. */
  function open(method, path, { token = TOKENS.red, headers = {} } = {}) {
    const authorization = token && { authorization: `Bearer ${token}` };
    const sending = request(url, {
      method,
      path,
      headers: { ...authorization, ...headers },
    });
    const response = new Promise((resolve, reject) => {
      sending.once("response", resolve).on("error", reject);
    });
    response.catch(() => {});
    return { sending, response };
  }

  async function call(method, path, { json, body, ...more } = {}) {
    const type = json !== undefined && { "content-type": "application/json" };
    const headers = { ...type, ...more.headers };
    const { sending, response } = open(method, path, { ...more, headers });
    // A refusal may come while the body is still being sent.
    const sent = new Promise((resolve) => sending.once("close", resolve));
    sending.end(body ?? JSON.stringify(json));
    const reply = await whole(await response);
    await sent;
    return reply;
  }

  async function submit(json = QUICK, more = {}) {
    const { status, body, text } = await call("POST", "/v1/jobs", {
      json,
      ...more,
    });
    if (status !== 201) throw new Error(text);
    return {
      id: body.id,
      path: `/v1/jobs/${body.id}`,
      ...learnerOf(store, body.id),
    };
  }

  async function close() {
    await app.close();
    await coordination.close();
    rmSync(root, { recursive: true, force: true });
  }

  const get = (path, more) => call("GET", path, more);
  return {
    root,
    registry,
    store,
    coordination,
    app,
    url,
    logged,
    open,
    call,
    get,
    submit,
    close,
  };
}

export async function whole(response) {
  const bytes = Buffer.concat(await response.toArray());
  const { statusCode: status, headers } = response;
  const text = bytes.toString();
  const isJson = text !== "" && /json/.test(headers["content-type"]);
  return {
    status,
    headers,
    bytes,
    text,
    body: isJson ? JSON.parse(text) : null,
  };
}
