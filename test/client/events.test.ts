import { expect, test } from "vitest";
import { range } from "../../lib/arrays.ts";
import { until } from "../api/setup.ts";
import { answer, behindGateway, collect, cutAfter } from "./gateway.ts";

const STREAM = { "content-type": "text/event-stream" };

async function withFinishedJob() {
  const gateway = await behindGateway();
  const job = await gateway.api.submit();
  job.take();
  job.say({ type: "notice", message: `two\nlines ${"😀".repeat(200)}` });
  for (const step of [1, 2, 3]) job.step(step);
  job.succeed();
  const events = await collect(gateway.client().events(job.id));
  return { ...gateway, job, events };
}

test("events come in order to the end, or from any one of them", async () => {
  const { client, job, events } = await withFinishedJob();
  expect(events.map(({ type }) => type).join(" ")).toBe(
    "status status notice step step step status end",
  );
  expect(events[2].message).toBe(`two\nlines ${"😀".repeat(200)}`);
  for (const index of range(events.length - 1)) {
    const rest = client().events(job.id, { after: events[index].id });
    expect(await collect(rest)).toEqual(events.slice(index + 1));
  }
});

test("wherever the stream is cut, each event comes once", async () => {
  const { client, job, events, once, waits } = await withFinishedJob();
  for (const bytes of [100, 701, 1300]) once(/events/, cutAfter(bytes));
  once(/events/, answer(502));
  // Each connection that brings something renews the patience.
  const broken = client().events(job.id, { reconnects: 2 });
  expect(await collect(broken)).toEqual(events);
  expect(waits).toHaveLength(4);
});

test("a connection that breaks while a job is quiet is made again", async () => {
  const { api, client, requests } = await behindGateway();
  const job = await api.submit();
  const events = client().events(job.id);
  const { value: first } = await events.next();
  requests[0].socket.destroy();
  job.set({ state: "cancelled" });
  expect(await collect(events)).toMatchObject([
    { type: "status", state: "cancelled" },
    { type: "end" },
  ]);
  expect(requests[1].headers["last-event-id"]).toBe(first.id);
});

test("a server that only ever closes the stream is given up on", async () => {
  const { client, once } = await behindGateway();
  for (const _ of range(2)) once(/events/, answer(200, STREAM));
  await expect(
    collect(client().events("job", { reconnects: 1 })),
  ).rejects.toMatchObject({ code: "unreachable" });
});

test.each([
  [{ "content-type": "text/html" }, "<html>", "not with events"],
  [STREAM, "data: hello\n\n", "not the API's"],
  [STREAM, "data: ".padEnd(2 ** 24 + 9, "x"), "has no end"],
])("another server's reply %# is an error", async (headers, body, message) => {
  const { client, once } = await behindGateway();
  once(/events/, answer(200, headers, body));
  await expect(collect(client().events("job"))).rejects.toThrow(message);
});

test("a job that is deleted ends its stream with an error", async () => {
  const { api, client } = await behindGateway();
  const { id } = await api.submit();
  const events = client().events(id);
  await events.next();
  api.store.remove(id);
  await expect(events.next()).rejects.toMatchObject({ code: "job-not-found" });
});

test("leaving the loop, or aborting, closes the connection", async () => {
  const { api, client, requests } = await behindGateway();
  const { id } = await api.submit();
  for await (const _ of client().events(id)) break;
  const control = new AbortController();
  const events = client().events(id, { signal: control.signal });
  await events.next();
  const waiting = events.next();
  control.abort("enough");
  await expect(waiting).rejects.toBe("enough");
  await until(() =>
    expect(requests.map(({ socket }) => socket.destroyed)).toEqual([
      true,
      true,
    ]),
  );
});
