import { appendFileSync, readdirSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { range } from "../../lib/arrays.ts";
import {
  appendEvent,
  BEFORE_EVENTS,
  readEvents,
} from "../../lib/store/events.ts";
import { historyFile } from "../../lib/store/history.ts";
import { JobStore } from "../../lib/store/job-store.ts";
import { scratch } from "../setup/scratch.ts";
import { JOB } from "./store.ts";

const notice = (message) => ({ type: "notice", message });

/** A job's history, with the events that a watcher should get from it. */
function newHistory(store = new JobStore(scratch())) {
  const { id, status } = store.create({ team: "a", job: JOB }).stored;
  const folder = store.historyFolder(id);
  const expected = [{ type: "status", ...status }];
  let sequence = 1;
  return {
    folder,
    expected,
    append(event) {
      appendEvent(folder, sequence, event);
      expected.push(event);
    },
    tear(bytes) {
      appendFileSync(historyFile(folder, sequence), bytes);
    },
    change() {
      const { status } = store.change(id, ({ epoch }) => ({
        epoch: epoch + 1,
      }));
      sequence = status.sequence;
      expected.push({ type: "status", ...status });
    },
  };
}

function readAll(folder, from = BEFORE_EVENTS) {
  const some = readEvents(folder, from);
  return some.length ? [...some, ...readAll(folder, some.at(-1).cursor)] : [];
}

const eventsOf = (read) => read.map(({ event }) => event);

test("whatever is torn, each event is read once: live, and from any cursor", () => {
  const store = new JobStore(scratch());
  const act = fc.record({
    kind: fc.constantFrom("append", "append", "tear", "change"),
    message: fc.string({ unit: "binary" }),
    cut: fc.nat(),
  });
  const property = fc.property(fc.array(act, { maxLength: 12 }), (acts) => {
    const history = newHistory(store);
    const live = readAll(history.folder);
    for (const { kind, message, cut } of acts) {
      const line = Buffer.from(`\n${JSON.stringify(notice(message))}`);
      if (kind === "tear") history.tear(line.subarray(0, cut % line.length));
      else history[kind](notice(message));
      live.push(...readAll(history.folder, live.at(-1).cursor));
    }
    expect(eventsOf(live)).toEqual(history.expected);
    expect(readAll(history.folder)).toEqual(live);
    for (const [index, { cursor }] of live.entries()) {
      expect(readAll(history.folder, cursor)).toEqual(live.slice(index + 1));
    }
  });
  fc.assert(property, { seed: 4, numRuns: 60 });
});

test("a line that is half written is read when it is whole", () => {
  const { folder, tear } = newHistory();
  const [{ cursor }] = readAll(folder);
  tear('\n{"type":"checkpoint",');
  expect(readEvents(folder, cursor)).toEqual([]);
  tear('"step":3}\n');
  expect(eventsOf(readEvents(folder, cursor))).toEqual([
    { type: "checkpoint", step: 3 },
  ]);
});

test("a long history is read a part at a time", () => {
  const { folder, append, change, expected } = newHistory();
  for (const index of range(200)) append(notice(`${index}é`.repeat(1000)));
  change();
  expect(readEvents(folder, BEFORE_EVENTS).length).toBeLessThan(100);
  expect(eventsOf(readAll(folder))).toEqual(expected);
});

test("a line longer than one read holds nothing up", () => {
  const { folder, append, tear, expected } = newHistory();
  append({ type: "step", metrics: { rewardParts: { ["x".repeat(6e5)]: 1 } } });
  tear(Buffer.alloc(6e5));
  append(notice("after"));
  expect(eventsOf(readAll(folder))).toEqual(expected);
});

test("a long notice is cut", () => {
  const { folder, append } = newHistory();
  append(notice("x".repeat(1e6)));
  expect(readAll(folder).at(-1).event.message).toHaveLength(8000);
});

test("an event cannot take the place of a status yet to come", () => {
  const { folder } = newHistory();
  expect(() => appendEvent(folder, 2, notice("late"))).toThrow("ENOENT");
  expect(readdirSync(folder)).toEqual(["1.jsonl"]);
});
