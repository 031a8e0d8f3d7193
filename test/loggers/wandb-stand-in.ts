/**
 * A W&B server on this machine, for our logger and for W&B's own client. It answers
 * what that client asks, and refuses a history line at any offset but the next.
 */

import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

export const KEY = "0123456789abcdef0123456789abcdef01234567";
const ENTITY = "team";

export async function startWandb() {
  const runs = new Map();
  const requests = [];
  /** "up", "refusing" (503), "silent", or "forgetful": it does the work, then hangs up. */
  const state = { mode: "up" };

  const project = (name) => ({
    id: "project",
    name,
    entity: { id: "entity", name: ENTITY },
  });
  const operations = {
    ServerFeaturesQuery: () => ({ serverInfo: { features: [] } }),
    RunResumeStatus({ project: name, name: id }) {
      const run = runs.get(id);
      const bucket = run && {
        id: `stored-${id}`,
        name: id,
        summaryMetrics: JSON.stringify(run.summary),
        historyLineCount: run.lines.length,
        historyTail: JSON.stringify(run.lines.slice(-1)),
        logLineCount: 0,
        eventsLineCount: 0,
        eventsTail: "[]",
        config: run.config,
        tags: run.tags,
        wandbConfig: JSON.stringify({
          t: JSON.parse(run.config)._wandb.value.t,
        }),
      };
      return { model: { ...project(name), bucket: bucket ?? null } };
    },
    UpsertBucket(variables) {
      const { name } = variables;
      const given = Object.entries(variables).filter(([, v]) => v !== null);
      const run = runs.get(name) ?? { lines: [], summary: {}, exitcodes: [] };
      runs.set(name, Object.assign(run, Object.fromEntries(given)));
      const { displayName } = run;
      const bucket = { id: `stored-${name}`, name, displayName };
      return {
        upsertBucket: { bucket: { ...bucket, project: project(run.project) } },
      };
    },
    CreateRunFiles: ({ run, files }) => ({
      createRunFiles: {
        runID: run,
        uploadHeaders: [],
        files: files.map((name) => ({ name, uploadUrl: `${url}/${name}` })),
      },
    }),
  };

  function stream(path, { files = {}, complete, exitcode }) {
    const [, , entity, project, id, last] = path.split("/");
    const run = runs.get(id);
    const named = entity === ENTITY && last === "file_stream";
    if (!named || run?.project !== decodeURIComponent(project)) return 404;
    const { offset = 0, content = [] } = files["wandb-history.jsonl"] ?? {};
    const known = run.lines.slice(offset, offset + content.length);
    const isRepeat = known.every((line, index) => line === content[index]);
    if (offset > run.lines.length || !isRepeat) return 409;
    run.lines.push(...content.slice(known.length));
    const [summary] = files["wandb-summary.json"]?.content ?? [];
    if (summary) run.summary = JSON.parse(summary);
    if (complete) run.exitcodes.push(exitcode);
    return 200;
  }

  function answer({ path, headers, body }) {
    const expected = `Basic ${btoa(`api:${KEY}`)}`;
    if (headers.authorization !== expected) return [401, { error: "no" }];
    if (path !== "/graphql") return [stream(path, body), {}];
    const operation = operations[body.operationName];
    if (!operation) return [400, { errors: [{ message: "Unknown." }] }];
    return [200, { data: operation(body.variables) }];
  }

  const server = createServer(async (request, response) => {
    const sent = await text(request).catch(() => null);
    if (request.method !== "POST" || sent === null) return response.end();
    const { url: path, headers } = request;
    const seen = { path, headers, body: JSON.parse(sent) };
    requests.push(seen);
    if (state.mode === "silent") return;
    if (state.mode === "refusing") return response.writeHead(503).end();
    const [status, body] = answer(seen);
    if (state.mode === "forgetful" && seen.body.files) {
      state.mode = "up";
      return response.destroy();
    }
    response.writeHead(status, { "content-type": "application/json" });
    response.end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;

  return {
    url,
    runs,
    requests,
    state,
    /** The lines of its only run. */
    history: () =>
      [...runs.values()].flatMap((run) => run.lines.map((l) => JSON.parse(l))),
    /** As `loggers.wandb.server`. */
    reference: { url, keyVariable: "STAND_IN_KEY" },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
