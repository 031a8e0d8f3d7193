import { once } from "node:events";
import { createParser } from "eventsource-parser";
import { expect, test } from "vitest";
import { eventSchema } from "../../lib/api/schemas.ts";
import { range } from "../../lib/arrays.ts";
import { TOKENS } from "./server.ts";
import { expectProblem, testApi, until } from "./setup.ts";

async function follow(api, job, options) {
  const { sending, response } = api.open("GET", `${job.path}/events`, options);
  sending.end();
  const stream = await response;
  const events = [];
  const comments = [];
  const parser = createParser({
    onEvent: ({ id, event, data }) =>
      events.push({ id, event, ...eventSchema.parse(JSON.parse(data)) }),
    onComment: (comment) => comments.push(comment),
  });
  stream.setEncoding("utf8").on("data", (text) => parser.feed(text));
  const ended = once(stream, "end");
  ended.catch(() => {});
  return { stream, events, comments, ended };
}

const names = (events) =>
  events.map(({ event, state }) => (state ? `${event} ${state}` : event));

test("a stream follows a job live to its end, and resumes after any event", async () => {
  const api = await testApi();
  const job = await api.submit();
  const { stream, events, ended } = await follow(api, job);
  expect(stream.headers["content-type"]).toMatch(/^text\/event-stream/);
  job.take();
  job.say({ type: "start", step: 0, steps: 2 });
  job.step(1);
  await until(() => expect(events).toHaveLength(4));
  job.say({
    type: "notice",
    message: `Resuming ${job.run}.\n\nevent: end\ndata: {}\n\n`,
  });
  job.succeed();
  await ended;
  expect(names(events)).toEqual([
    "status queued",
    "status running",
    "start",
    "step",
    "notice",
    "status succeeded",
    "end succeeded",
  ]);
  expect(events[4].message).toBe(
    "Resuming the run folder.\n\nevent: end\ndata: {}\n\n",
  );

  for (const [index, { id }] of events.slice(0, -1).entries()) {
    const later = await follow(api, job, { headers: { "last-event-id": id } });
    await later.ended;
    expect(later.events).toEqual(events.slice(index + 1));
  }
});

test("a stream goes past a failure that was resumed, and waits for the learner to let go", async () => {
  const api = await testApi({ limits: { heartbeatSeconds: 0.01 } });
  const job = await api.submit();
  job.set({ state: "failed" });
  job.take();
  job.set({ state: "cancelled" });
  const { events, comments, ended } = await follow(api, job);
  await until(() => expect(comments.length).toBeGreaterThan(1));
  expect(names(events)).toEqual([
    "status queued",
    "status failed",
    "status running",
    "status cancelled",
  ]);
  job.set({ learner: null });
  await ended;
  expect(names(events.slice(4))).toEqual(["status cancelled", "end cancelled"]);
});

test("a Last-Event-ID that was never sent is refused", async () => {
  const api = await testApi();
  const job = await api.submit();
  for (const id of [
    "x",
    "1",
    "1-0",
    "1-5",
    "1-99999",
    "9-1",
    "../1-1",
    `1-${"9".repeat(30)}`,
  ]) {
    const reply = await api.get(`${job.path}/events`, {
      headers: { "last-event-id": id },
    });
    expect(expectProblem(reply, 400, "invalid-request")).toEqual([
      "last-event-id",
    ]);
  }
});

test("a team's streams are capped, and one that closes frees its place", async () => {
  const api = await testApi({ limits: { streamsPerTeam: 2 } });
  const job = await api.submit();
  const [first] = [await follow(api, job), await follow(api, job)];
  expectProblem(await api.get(`${job.path}/events`), 429, "too-many-streams");
  const blue = { token: TOKENS.blue };
  const theirs = await follow(api, await api.submit(undefined, blue), blue);
  expect(theirs.stream.statusCode).toBe(200);
  first.stream.destroy();
  const done = await api.submit();
  done.succeed();
  await until(async () =>
    expect((await api.get(`${done.path}/events`)).status).toBe(200),
  );
});

test("a client that stops reading holds the stream back, and loses nothing", async () => {
  const api = await testApi();
  const job = await api.submit();
  const message = "x".repeat(8000);
  for (const _ of range(4000)) job.say({ type: "notice", message });
  job.succeed();
  const sockets = [];
  api.app.server.on("request", ({ socket }) => sockets.push(socket));
  const slow = await follow(api, job);
  slow.stream.pause();
  // By the time that another client has had all 32 MB, an unchecked stream would too.
  await (await follow(api, job)).ended;
  expect(sockets[0].writableLength).toBeLessThan(2 ** 20);
  slow.stream.resume();
  await slow.ended;
  expect(slow.events).toHaveLength(4003);
});

test("a stream closes without an end event when its job is deleted or the API closes", async () => {
  const api = await testApi();
  const [doomed, kept] = [await api.submit(), await api.submit()];
  doomed.set({ state: "paused" });
  const [first, second] = [await follow(api, doomed), await follow(api, kept)];
  await until(() => expect(first.events).toHaveLength(2));
  await api.call("DELETE", doomed.path);
  await first.ended;
  await api.app.close();
  await second.ended;
  expect(names(first.events)).toEqual(["status queued", "status paused"]);
  expect(names(second.events)).toEqual(["status queued"]);
});
