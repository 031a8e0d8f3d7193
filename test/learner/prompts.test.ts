import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { range } from "../../lib/arrays.ts";
import { InputError } from "../../lib/errors.ts";
import { resolveJob } from "../../lib/job/load.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import { trainingOrders } from "../../services/learner/orders.ts";
import { checkPrompts, contextOf } from "../../services/learner/prompts.ts";
import { row } from "../transport/messages.ts";

const tokenizer = loadTokenizer("test/fixtures/models/qwen2");
const jobWith = (options = {}, data = {}) =>
  resolveJob(
    {
      model: "some/model",
      sampling: { maxTokens: 24 },
      data: { train: "problems.jsonl", ...data },
      ...options,
    },
    "/",
  );
const rows = (count) => range(count).map((i) => row(`${i} + 1 = ?`, i + 1));

describe("checking prompts", () => {
  const long = row("~".repeat(700), 40);
  const withLong = rows(50).with(39, long);

  it("refuses one that is too long, by its place and length", async () => {
    const { length } = tokenizer.encodeChat(long.messages);
    const check = () => checkPrompts(withLong, jobWith(), tokenizer, 512);
    await expect(check()).rejects.toThrow(InputError);
    await expect(check()).rejects.toThrow(
      `problems.jsonl, line 40: the prompt has ${length} tokens and its reply up to 24, but the context is 512.`,
    );
  });

  it("skips and counts it when asked to, unless none is left", async () => {
    const job = jobWith({}, { tooLong: "skip" });
    const prompts = await checkPrompts(withLong, job, tokenizer, 512);
    expect([prompts.rows.length, [...prompts.skipped]]).toEqual([49, [long]]);
    await expect(checkPrompts([long], job, tokenizer, 512)).rejects.toThrow(
      "No other prompt",
    );
  });

  it("keeps exactly the rows that tokenising them all would keep", async () => {
    const job = jobWith({}, { tooLong: "skip" });
    const message = fc.record({
      role: fc.constantFrom("system", "user", "assistant"),
      content: fc.string({ unit: "grapheme", maxLength: 20 }),
    });
    const chats = fc.array(fc.array(message, { minLength: 1, maxLength: 3 }));
    await fc.assert(
      fc.asyncProperty(
        chats,
        fc.integer({ min: 0, max: 80 }),
        async (drawn, slack) => {
          const all = [
            row(""),
            ...drawn.map((m) => ({ ...row(""), messages: m })),
          ];
          const tokens = ({ messages }) =>
            tokenizer.encodeChat(messages).length;
          const room = tokens(all[0]) + slack;
          const { rows } = await checkPrompts(all, job, tokenizer, room + 24);
          expect([...rows]).toEqual(all.filter((row) => tokens(row) <= room));
        },
      ),
      { seed: 1 },
    );
  });

  it("does not tokenise rows that are plainly short", async () => {
    const encodeChat = vi.fn(tokenizer.encodeChat);
    await checkPrompts(
      rows(1000),
      jobWith(),
      { ...tokenizer, encodeChat },
      512,
    );
    expect(encodeChat).toHaveBeenCalledTimes(1);
  });

  /** A prompt has as many tokens as characters. */
  const counting = { stopIds: [], encodeChat: ([{ content }]) => [...content] };
  const sized = (...sizes) => sizes.map((size) => row("~".repeat(size), size));
  const sizesOf = (kept) =>
    [...kept].map((row) => row.messages[0].content.length);

  // By numpy.percentile: 46.0, 30.0 and 66.2.
  it.each([
    [90, [50, 10, 20, 30, 40], 46],
    [50, [50, 10, 20, 30, 40], 30],
    [90, [5, 9, 14, 21, 40, 87, 61, 12, 33], 66],
  ])(
    "keeps prompts up to percentile %d of %j",
    async (percentile, sizes, limit) => {
      const job = jobWith({}, { maxPromptTokens: { percentile } });
      const prompts = await checkPrompts(sized(...sizes), job, counting, 512);
      expect(prompts.limit).toBe(limit);
      expect(sizesOf(prompts.rows)).toEqual(
        sizes.filter((size) => size <= limit),
      );
    },
  );

  it("leaves out a prompt over data.maxPromptTokens, even one over the context", async () => {
    const job = jobWith({}, { maxPromptTokens: 20 });
    const prompts = await checkPrompts(sized(20, 21, 700), job, counting, 512);
    expect(sizesOf(prompts.skipped)).toEqual([21, 700]);
    await expect(checkPrompts(sized(21), job, counting, 512)).rejects.toThrow(
      "the prompt has 21 tokens, but data.maxPromptTokens is 20",
    );
  });

  it.each([
    [{ percentile: 90 }, 2048 - 47],
    [100, 2048 - 101],
    [null, 2048 - 51],
  ])(
    "gives replies the room that a limit of %j leaves",
    async (maxPromptTokens, room) => {
      const data = { maxPromptTokens, tooLong: "shorten-replies" };
      const job = jobWith({ sampling: { maxTokens: 2048 } }, data);
      const context = contextOf(job, 2048);
      const all = sized(10, 20, 30, 40, 50);
      expect((await checkPrompts(all, job, counting, context)).maxTokens).toBe(
        room,
      );
    },
  );

  it("measures a showcase prompt against its own reply's length", async () => {
    const { encode } = await checkPrompts(sized(10), jobWith(), counting, 100);
    const [row] = sized(90);
    expect(encode(row, 10)).toHaveLength(90);
    expect(() => encode(row, 11)).toThrow("its reply up to 11");
    expect(() => encode(row)).toThrow("its reply up to 24");
  });

  it("refuses a context beyond the model's, or with no room for a prompt", () => {
    const within = (context) => jobWith({ model: { name: "a/b", context } });
    expect(contextOf(jobWith(), 512)).toBe(512);
    expect(contextOf(within(100), 512)).toBe(100);
    expect(() => contextOf(within(513), 512)).toThrow("model.context is 513");
    expect(() => contextOf(within(24), 512)).toThrow("no room for a prompt");
  });
});

describe("training rollouts", async () => {
  const prompts = await checkPrompts(rows(12), jobWith(), tokenizer, 512);
  const stepsOf = (options) => {
    const job = jobWith({ batch: { prompts: 4, replies: 6 }, ...options });
    const orderAt = trainingOrders(job, prompts);
    return (first, last) =>
      range(4 * (last - first + 1)).map((i) => orderAt(4 * (first - 1) + i));
  };
  const places = (rollouts) => rollouts.map(({ row }) => row.place);

  it("take every row once in each pass, in a new order", () => {
    const steps = stepsOf();
    const [first, second] = [places(steps(1, 3)), places(steps(4, 6))];
    const all = rows(12).map(({ place }) => place);
    expect(first.toSorted()).toEqual(all.toSorted());
    expect(second.toSorted()).toEqual(all.toSorted());
    expect(second).not.toEqual(first);
    expect(places(stepsOf({ seed: 1 })(1, 3))).not.toEqual(first);
  });

  it.each([2, 3])("go on after step %d as if never stopped", (stop) => {
    expect(stepsOf()(stop + 1, 6)).toEqual(stepsOf()(1, 6).slice(4 * stop));
  });

  it("have ids in order, and a stream for every reply of every job seed", () => {
    const rollouts = stepsOf()(1, 6);
    const ids = rollouts.map(({ id }) => id);
    expect([...new Set(ids)].sort()).toEqual(ids);
    const both = [...rollouts, ...stepsOf({ seed: 1 })(1, 6)];
    const seeds = both.flatMap(({ request }) => request.seeds);
    expect(new Set(seeds).size).toBe(2 * 24 * 6);
  });

  it("stop at the model's stop ids, unless those are to be ignored", () => {
    const stops = (ignoreStop) =>
      stepsOf({ sampling: { ignoreStop } })(1, 1)[0].request.stopIds;
    expect(stops(false)).toEqual(tokenizer.stopIds);
    expect(stops(true)).toEqual([]);
  });
});
