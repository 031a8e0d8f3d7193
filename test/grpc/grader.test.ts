import { expect, it, vi } from "vitest";
import { range } from "../../lib/arrays.ts";
import { InputError, OutageError } from "../../lib/errors.ts";
import { GraderServiceService as service } from "../../lib/grpc/generated/cohort/v1/grader.ts";
import { Peer } from "../../lib/grpc/peer.ts";
import { byLength, group, plugin } from "../transport/grader-contract.ts";
import { eventually } from "../transport/weights-contract.ts";
import { collect, network, serve, wireTo } from "./network.ts";

/** A grader that scores by length, and holds a group that says "hold". */
async function replica(net, options = {}) {
  const held = [];
  const grade = vi.fn(async (request, signal) => {
    if (request.replies[0].text === "hold") {
      await new Promise((release) => held.push({ release, signal }));
    }
    return byLength(request);
  });
  const server = await serve({ grader: { grade }, ...options });
  const wire = await wireTo(server.port);
  const membership = await net.join("grader", wire.address);
  const texts = () => grade.mock.calls.map(([{ replies }]) => replies[0].text);
  /** Each call has one signal. */
  const batches = () => {
    const signals = grade.mock.calls.map(([, signal]) => signal);
    return [...new Set(signals)].map(
      (signal) => signals.filter((other) => other === signal).length,
    );
  };
  return { grade, held, server, wire, membership, texts, batches };
}

const ask = async (grader, text, signal?) =>
  (await grader.grade(group([text]), signal))[0].reward;

it("sends groups that are ready together in batches of bounded size", async () => {
  const net = network();
  const { grade, batches } = await replica(net);
  const grader = net.grader();
  await Promise.all(range(70).map(() => ask(grader, "a")));
  expect(batches().sort()).toEqual([6, 64]);
  grade.mockClear();
  const sizes = [400_000, 400_000, 400_000, 5_000_000];
  expect(
    await Promise.all(sizes.map((size) => ask(grader, "a".repeat(size)))),
  ).toEqual(sizes);
  expect(batches().sort()).toEqual([1, 1, 2]);
});

it("spreads a step's groups over the replicas", async () => {
  const net = network();
  const replicas = await Promise.all(range(3).map(() => replica(net)));
  const grader = net.grader();
  await Promise.all(range(12).map(() => ask(grader, "a")));
  expect(replicas.map(({ batches }) => batches())).toEqual([[4], [4], [4]]);
});

it("goes round a replica that is busy", async () => {
  const net = network();
  const replicas = [await replica(net), await replica(net)];
  const grader = net.grader();
  const slow = ask(grader, "hold");
  const busy = await vi.waitUntil(() => replicas.find((r) => r.held.length), {
    timeout: 60_000,
  });
  for (const _ of range(5)) await ask(grader, "a");
  expect(busy.texts()).toEqual(["hold"]);
  busy.held[0].release();
  expect(await slow).toBe(4);
});

it.each([
  { fate: "dies", befall: ({ server }) => server.close() },
  { fate: "freezes", befall: ({ wire }) => wire.freeze() },
])("moves only what is unanswered when a replica $fate", async ({ befall }) => {
  const net = network();
  const first = await replica(net);
  const grader = net.grader({ silenceMs: 2500 });
  const [quick, slow] = [ask(grader, "a"), ask(grader, "hold")];
  expect(await quick).toBe(1);
  const second = await replica(net);
  await befall(first);
  await eventually(() => expect(second.held).toHaveLength(1));
  second.held[0].release();
  expect(await slow).toBe(4);
  expect(second.texts()).toEqual(["hold"]);
});

it("avoids a frozen replica that is still listed, until it wakes", async () => {
  const net = network();
  const [frozen, well] = [await replica(net), await replica(net)];
  const grader = net.grader({ silenceMs: 2500 });
  frozen.wire.freeze();
  await Promise.all([ask(grader, "a"), ask(grader, "b")]);
  expect(new Set(well.texts())).toEqual(new Set(["a", "b"]));

  const calls = vi.spyOn(Peer.prototype, "stream");
  for (const _ of range(4)) await ask(grader, "c");
  const names = calls.mock.contexts.map(({ name }) => name.split(" ").pop());
  calls.mockRestore();
  expect(names).toEqual(Array(4).fill(well.wire.address));

  frozen.wire.freeze(false);
  await eventually(async () => {
    await ask(grader, "d");
    expect(frozen.texts()).toContain("d");
  });
});

it("lets a replica that is leaving finish, then drops its connection", async () => {
  const net = network();
  const leaving = await replica(net, { drainMs: 60_000 });
  const grader = net.grader();
  const slow = ask(grader, "hold");
  await eventually(() => expect(leaving.held).toHaveLength(1));
  const staying = await replica(net);
  await leaving.membership.leave();
  const closed = leaving.server.close();
  await eventually(async () => {
    await ask(grader, "a");
    expect(staying.texts()).toContain("a");
  });
  leaving.held[0].release();
  expect(await slow).toBe(4);
  await closed;
  expect(staying.texts()).not.toContain("hold");
  await eventually(() => expect(leaving.wire.connections()).toBe(0));
});

it("waits for a grader to appear, and keeps it while the roster is empty", async () => {
  const net = network();
  const members = vi.fn(() => net.roster.members());
  const grader = net.grader({ roster: { members } });
  const early = ask(grader, "ab");
  await eventually(() => expect(members.mock.calls.length).toBeGreaterThan(2));
  const { membership } = await replica(net);
  expect(await early).toBe(2);

  await membership.leave();
  members.mockClear();
  await eventually(async () => {
    expect(await ask(grader, "abc")).toBe(3);
    expect(members).toHaveBeenCalled();
  });
});

it("is an outage when there is no grader", async () => {
  const grading = ask(network().grader({ patienceMs: 0 }), "a");
  await expect(grading).rejects.toThrow(OutageError);
  await expect(grading).rejects.toThrow("the roster lists none");
});

it("tells the grader when the caller has gone, or the deadline has passed", async () => {
  const net = network();
  const { held, server } = await replica(net);
  const stop = new AbortController();
  const asking = ask(net.grader(), "hold", stop.signal);
  await eventually(() => expect(held).toHaveLength(1));
  expect(held[0].signal.aborted).toBe(false);
  stop.abort(new Error("Enough."));
  await expect(asking).rejects.toThrow("Enough.");
  await eventually(() => expect(held[0].signal.aborted).toBe(true));

  const text = { encoding: { $case: "plain", value: "hold" } };
  const groups = [{ ...empty, replies: [{ text, finished: true }] }];
  const request = { job: "job", rewardsJson: '["number"]', groups };
  const peer = net.peer(server.address);
  await eventually(async () => {
    const call = peer.stream(service.gradeGroups, request, { deadlineMs: 200 });
    await expect(collect(call)).rejects.toThrow(/deadline/i);
    expect(held[1].signal.aborted).toBe(true);
  });
});

it("sets a deadline that allows for every reward's timeout", async () => {
  const net = network();
  await replica(net);
  const calls = vi.spyOn(Peer.prototype, "stream");
  for (const seconds of [9, 86_400]) {
    const rewards = plugin("mine.ts", seconds);
    await net.grader().grade(group(["a", "b", "c"], { rewards }));
  }
  const deadlines = calls.mock.calls.map(([, , options]) => options.deadlineMs);
  calls.mockRestore();
  expect(deadlines).toEqual([90_000, 86_400_000]);
});

it("refuses at once a group that is too large to send", async () => {
  await expect(ask(network().grader(), "a".repeat(2 ** 26))).rejects.toThrow(
    /^problems.jsonl, line 1: .* 64 MiB/,
  );
});

const empty = { id: "", step: 0, rowJson: "{}", replies: [] };
const deep = `${"[".repeat(300)}${"]".repeat(300)}`;

it.each([
  [{ rewardsJson: "" }, "rewards_json is not JSON"],
  [{ rewardsJson: "[]" }, "rewards_json: Too small"],
  [
    { groups: [empty, { ...empty, rowJson: '{"gold":4}' }] },
    "[1].row_json: gold",
  ],
  [{ groups: [{ ...empty, rowJson: deep }] }, "nests more than 256"],
  [{ groups: Array(65).fill(empty) }, "64 groups, not 65"],
])("names the fault in malformed request %#", async (change, message) => {
  const net = network();
  const { server, grade } = await replica(net);
  const request = {
    job: "job",
    rewardsJson: '"number"',
    groups: [],
    ...change,
  };
  const call = collect(
    net.peer(server.address).stream(service.gradeGroups, request),
  );
  await expect(call).rejects.toThrow(InputError);
  await expect(call).rejects.toThrow(message);
  expect(grade).not.toHaveBeenCalled();
});
