/**
 * What every source of weights must do. `open` makes one that reads what is
 * published, a `hasty` one that waits for nothing that is not there, and `hold`,
 * which tells them that this learner has a line.
 */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, it, vi } from "vitest";
import { FencedError, OutageError } from "../../lib/errors.ts";
import { MemoryWeights, WithdrawnError } from "../../lib/transport/weights.ts";

export const LINE = { job: "job", epoch: 2 };
export const version = (version, line = LINE) => ({ ...line, version });

export const model = (family) => ({
  name: family,
  revision: null,
  folder: join(import.meta.dirname, "../fixtures/models", family),
});

export const adapter = (value) => ({
  rank: 1,
  alpha: 0.1,
  targets: ["q", "down"],
  layers: [
    Float32Array.of(value, -0, 1e-40),
    Float32Array.of(9, Number.NaN, -Infinity, value).subarray(1),
  ],
});

export const eventually = (check) =>
  vi.waitFor(check, { timeout: 60_000, interval: 10 });

export function expectSameFiles(folder, original, names) {
  for (const name of names) {
    const [a, b] = [folder, original].map((at) => readFileSync(join(at, name)));
    expect(a.equals(b), name).toBe(true);
  }
}

export function weightsContract(open) {
  let sink: MemoryWeights;
  let source: MemoryWeights;
  let hasty: MemoryWeights;
  let begin: (line: object, base?: object) => Promise<void>;
  beforeEach(async () => {
    sink = new MemoryWeights();
    const opened = await open(sink);
    ({ source, hasty } = opened);
    begin = async (line, base = model("qwen2")) => {
      await sink.begin(line, base);
      await opened.hold(line);
    };
    await begin(LINE);
  });
  const other = { job: "other", epoch: 1 };

  it("gives weights back bit for bit, by job and version", async () => {
    await begin(other);
    await sink.publish(version(0), adapter(1));
    await sink.publish(version(1), adapter(2));
    await sink.publish(version(0, other), null);
    expect(await source.fetch(version(0))).toEqual(adapter(1));
    expect(await source.fetch(version(1))).toEqual(adapter(2));
    expect(await source.fetch(version(0, other))).toBeNull();
  });

  it("gives all weights as a folder", async () => {
    const { folder } = model("llama");
    await sink.publish(version(1), { folder });
    expectSameFiles((await source.fetch(version(1))).folder, folder, [
      "config.json",
      "model.safetensors",
      "tokenizer.json",
    ]);
  });

  it("gives lines with one base model one folder", async () => {
    const third = { job: "third", epoch: 1 };
    await begin(other);
    await begin(third, model("llama"));
    const [a, b, c] = await Promise.all(
      [LINE, other, third].map((line) => source.base(line)),
    );
    expect(a).toBe(b);
    expect(a).not.toBe(c);
    expectSameFiles(a, model("qwen2").folder, [
      "chat_template.jinja",
      "model.safetensors.index.json",
      "model-00001-of-00002.safetensors",
      "model-00002-of-00002.safetensors",
    ]);
  });

  it("names the newest version, never one before that asked for", async () => {
    for (let number = 3; number < 9; number++) {
      await sink.publish(version(number), null);
      expect(await source.newest(version(number))).toEqual(version(number));
    }
    await sink.publish(version(9), null);
    await eventually(async () =>
      expect(await source.newest(version(3))).toEqual(version(9)),
    );
  });

  it("makes nothing up for a policy that was not published", async () => {
    await sink.publish(version(3), adapter(1));
    const unknown = [
      version(4),
      version(3, other),
      version(3, { ...LINE, epoch: 9 }),
    ];
    for (const policy of unknown) {
      await expect(hasty.fetch(policy)).rejects.toThrow(OutageError);
      await expect(hasty.newest(policy)).rejects.toThrow(OutageError);
    }
    await expect(hasty.base(other)).rejects.toThrow(OutageError);
  });

  it("withdraws only the line's own past, and says that it did", async () => {
    await begin(other);
    for (const policy of [version(3), version(4), version(3, other)]) {
      await sink.publish(policy, adapter(1));
    }
    await sink.withdrawBefore(version(4));
    await sink.withdrawBefore(version(99, { ...LINE, epoch: 1 }));
    await expect(source.fetch(version(3))).rejects.toThrow(WithdrawnError);
    expect(await source.fetch(version(4))).toEqual(adapter(1));
    expect(await source.fetch(version(3, other))).toEqual(adapter(1));
  });

  it("drops a line that a later epoch has replaced", async () => {
    const later = { ...LINE, epoch: 3 };
    await sink.publish(version(5), adapter(1));
    await source.fetch(version(5));
    await begin(later);
    await sink.publish(version(4, later), adapter(2));
    await sink.end(LINE);

    await expect(sink.publish(version(6), null)).rejects.toThrow(FencedError);
    await expect(begin(LINE)).rejects.toThrow("another learner");
    await expect(source.fetch(version(5))).rejects.toThrow(OutageError);
    expect(await source.newest(version(4, later))).toEqual(version(4, later));
    expect(await source.fetch(version(4, later))).toEqual(adapter(2));
  });

  it("has nothing of a line that has ended", async () => {
    await sink.publish(version(0), null);
    await source.newest(version(0));
    await sink.end(LINE);
    await expect(sink.publish(version(1), null)).rejects.toThrow("not open");
    await expect(source.fetch(version(0))).rejects.toThrow(OutageError);
    await eventually(() =>
      expect(source.newest(version(0))).rejects.toThrow("has ended"),
    );
  });
}
