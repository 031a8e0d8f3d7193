import { createHash } from "node:crypto";
import {
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { InputError, OutageError } from "../../lib/errors.ts";
import { WeightsServiceService as service } from "../../lib/grpc/generated/cohort/v1/weights.ts";
import { MemoryWeights, WithdrawnError } from "../../lib/transport/weights.ts";
import { scratch } from "../setup/scratch.ts";
import {
  adapter,
  eventually,
  expectSameFiles,
  LINE,
  model,
  version,
} from "../transport/weights-contract.ts";
import { collect, network, serve, wireTo } from "./network.ts";

const MIB = 2 ** 20;
/** Too long a run to occur in a frame's header, so it is always a file's. */
const FILLER = Buffer.alloc(32, 0x5a);

/** No two stretches are alike, so a byte out of place shows. */
function filling(mebibytes) {
  const bytes = Buffer.alloc(mebibytes * MIB, FILLER);
  for (let i = 0; i < bytes.length; i += 1024) bytes.writeUInt32LE(i, i);
  return bytes;
}

function largeAdapter(mebibytes) {
  const values = new Float32Array(filling(mebibytes).buffer);
  const layers = [values.subarray(0, 70_001), values.subarray(70_001)];
  return { ...adapter(0), layers };
}

const bytesOf = ({ layers }) =>
  Buffer.concat(
    layers.map((l) => new Uint8Array(l.buffer, l.byteOffset, l.byteLength)),
  );

function largeModel(mebibytes) {
  const folder = scratch({
    "config.json": "{}",
    "tokenizer.json": "{}",
    "generation_config.json": "",
    "model.safetensors": filling(mebibytes),
    "notes.txt": "Not part of the model.",
  });
  return { name: folder, revision: null, folder };
}

async function learner(base = model("llama")) {
  const published = new MemoryWeights();
  await published.begin(LINE, base);
  const server = await serve({ weights: published });
  const wire = await wireTo(server.port);
  const net = network();
  const membership = await net.join("learner", wire.address, LINE);
  return { published, server, wire, net, membership };
}

/** Runs `act` when the wire has carried that much. */
function at(wire, mebibytes, act) {
  wire.onData = () => {
    if (wire.bytes < mebibytes * MIB) return;
    wire.onData = () => {};
    act();
  };
}

function corrupt(wire, times) {
  let left = times;
  wire.onData = (piece) => {
    const place = piece.indexOf(FILLER);
    if (place >= 0 && left-- > 0) piece[place + 16] ^= 1;
  };
}

const filesUnder = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => path.endsWith(".safetensors"));

describe.each([
  {
    kind: "an adapter",
    make: largeAdapter,
    read: bytesOf,
  },
  {
    kind: "all weights",
    make: (mebibytes) => ({ folder: largeModel(mebibytes).folder }),
    read: ({ folder }) => readFileSync(join(folder, "model.safetensors")),
  },
])("a transfer of $kind", ({ make, read }) => {
  async function setUp(mebibytes) {
    const parts = await learner();
    await parts.published.publish(version(1), make(mebibytes));
    const source = parts.net.weights();
    const arrives = async () =>
      read(await source.fetch(version(1))).equals(filling(mebibytes));
    return { ...parts, source, arrives };
  }

  it("goes on where it was cut", async () => {
    const { wire, arrives } = await setUp(32);
    const cut = vi.fn(wire.cut);
    at(wire, 24, cut);
    expect(await arrives()).toBe(true);
    expect(cut).toHaveBeenCalledOnce();
    // Starting again would make 56. What was on its way is sent twice.
    expect(wire.bytes).toBeLessThan(44 * MIB);
  });

  it("is made again if a chunk was corrupted", async () => {
    const { wire, arrives } = await setUp(1);
    corrupt(wire, 1);
    expect(await arrives()).toBe(true);
    expect(wire.bytes).toBeGreaterThan(2 * MIB);
  });

  it("is refused while chunks are corrupted", async () => {
    const { wire, arrives } = await setUp(1);
    corrupt(wire, Infinity);
    await expect(arrives()).rejects.toThrow("does not match its checksum");
    corrupt(wire, 0);
    expect(await arrives()).toBe(true);
  });

  it("stops when its version is withdrawn", async () => {
    const { wire, published, source } = await setUp(16);
    await published.publish(version(2), null);
    at(wire, 1, () => published.withdrawBefore(version(2)));
    await expect(source.fetch(version(1))).rejects.toThrow(WithdrawnError);
  });
});

describe("the service", () => {
  it("lists only a model's own files, and sends no other", async () => {
    const base = largeModel(1);
    const { net, server } = await learner(base);
    const peer = net.peer(server.address);
    const { files } = await peer.unary(
      service.getManifest,
      { line: LINE },
      6e4,
    );
    const names = readdirSync(base.folder).filter((n) => n !== "notes.txt");
    expect(files).toEqual(
      names.sort().map((name) => {
        const bytes = readFileSync(join(base.folder, name));
        const sha256 = createHash("sha256").update(bytes).digest("hex");
        return { name, size: bytes.length, sha256 };
      }),
    );
    const fetch = (name, offset = 0) =>
      collect(peer.stream(service.fetchFile, { line: LINE, name, offset }));
    const absolute = join(base.folder, "config.json");
    for (const name of ["notes.txt", "./config.json", absolute, ""]) {
      await expect(fetch(name)).rejects.toThrow(InputError);
    }
    expect(String(Buffer.from((await fetch("config.json", 1))[0].chunk))).toBe(
      "}",
    );
    expect(await fetch("config.json", 2)).toEqual([]);
    await expect(fetch("config.json", 3)).rejects.toThrow("no offset 3");
  });

  it("reads no further ahead than a slow caller's window", async () => {
    const { net, wire, published } = await learner();
    await published.publish(version(1), largeAdapter(48));
    const looks = vi.spyOn(published, "fetch");
    const request = { line: LINE, version: 1, name: "adapter.f32", offset: 0 };
    let taken = 0;
    let lead = 0;
    const peer = net.peer(wire.address);
    for await (const _ of peer.stream(service.fetchFile, request)) {
      // The service looks the version up once for each chunk that it reads.
      lead = Math.max(lead, looks.mock.calls.length - ++taken);
      await new Promise((resolve) => setTimeout(resolve, taken < 40 ? 15 : 0));
    }
    expect(taken).toBeGreaterThanOrEqual(192);
    expect(lead).toBeLessThan(64);
  });
});

describe("the base model", () => {
  it("is downloaded once for workers that share a cache", async () => {
    const { net, wire } = await learner(largeModel(4));
    const cacheFolder = scratch();
    const base = () => net.weights({ cacheFolder }).base(LINE);
    const [a, b] = await Promise.all([base(), base()]);
    expect([b, await base()]).toEqual([a, a]);
    expect(wire.bytes).toBeLessThan(5 * MIB);
    expect(readdirSync(a)).not.toContain("notes.txt");
  });

  it("appears only whole, and the next worker goes on with it", async () => {
    const base = largeModel(24);
    const { net, wire } = await learner(base);
    const cacheFolder = scratch();
    const first = net.weights({ cacheFolder });
    at(wire, 16, () => first.close());
    await expect(first.base(LINE)).rejects.toThrow(OutageError);
    const [part, ...others] = filesUnder(cacheFolder);
    expect([dirname(part).endsWith(".partial"), others]).toEqual([true, []]);

    const kept = statSync(part).size;
    await eventually(() => expect(wire.connections()).toBe(0));
    wire.bytes = 0;
    const folder = await net.weights({ cacheFolder }).base(LINE);
    expectSameFiles(folder, base.folder, ["model.safetensors"]);
    expect(kept).toBeGreaterThan(4 * MIB);
    expect(wire.bytes).toBeLessThan(25 * MIB - kept);
  });

  it("is downloaded again if the copy is damaged", async () => {
    const base = largeModel(1);
    const { net } = await learner(base);
    const cacheFolder = scratch();
    const folder = await net.weights({ cacheFolder }).base(LINE);
    writeFileSync(join(folder, "model.safetensors"), Buffer.alloc(MIB));
    expect(await net.weights({ cacheFolder }).base(LINE)).toBe(folder);
    expectSameFiles(folder, base.folder, ["model.safetensors"]);
  });

  it("is the Hub cache's, if that has the revision whole", async () => {
    const hub = scratch();
    vi.stubEnv("HF_HUB_CACHE", hub);
    onTestFinished(() => vi.unstubAllEnvs());
    const revision = "a".repeat(40);
    const base = { ...model("qwen2"), name: "owner/tiny", revision };
    const snapshot = join(hub, "models--owner--tiny/snapshots", revision);
    cpSync(base.folder, snapshot, { recursive: true });
    const { net, wire } = await learner(base);
    expect(await net.weights().base(LINE)).toBe(snapshot);
    expect(wire.bytes).toBeLessThan(10_000);

    rmSync(join(snapshot, "chat_template.jinja"));
    const folder = await net.weights().base(LINE);
    expectSameFiles(folder, base.folder, ["chat_template.jinja"]);
  });

  it("is an outage, with advice, if the cache cannot be written", async () => {
    const { net } = await learner();
    const cacheFolder = join(scratch({ file: "" }), "file");
    const base = net.weights({ cacheFolder }).base(LINE);
    await expect(base).rejects.toThrow(OutageError);
    await expect(base).rejects.toThrow("Set COHORT_CACHE_DIR");
  });
});

describe("a line", () => {
  it("keeps one version of all weights, and nothing once it has ended", async () => {
    const { net, wire, published } = await learner();
    const cacheFolder = scratch();
    const [source, neighbour] = [0, 1].map(() => net.weights({ cacheFolder }));
    const { folder } = model("llama");
    await published.publish(version(1), { folder });
    await published.publish(version(10), { folder });
    const theirs = await neighbour.fetch(version(1));
    const first = await source.fetch(version(1));
    const second = await source.fetch(version(10));
    expect([theirs, first, second].map((w) => existsSync(w.folder))).toEqual([
      true,
      false,
      true,
    ]);
    await published.end(LINE);
    await eventually(() => {
      expect(wire.connections()).toBe(0);
      expect(filesUnder(cacheFolder)).toEqual([]);
    });
  });

  it("is found once the roster lists it again", async () => {
    const { net, membership, published } = await learner();
    await published.publish(version(0), null);
    await membership.update({ line: null });
    const members = vi
      .fn(() => net.roster.members())
      .mockRejectedValueOnce(new OutageError("Redis is away."));
    const newest = net.weights({ roster: { members } }).newest(version(0));
    await eventually(() =>
      expect(members.mock.calls.length).toBeGreaterThan(2),
    );
    await membership.update({ line: LINE });
    expect(await newest).toEqual(version(0));
  });

  it("is followed through a cut while the roster is empty", async () => {
    const { net, membership, published, wire } = await learner();
    const source = net.weights();
    await published.publish(version(0), null);
    await source.newest(version(0));
    await membership.leave();
    wire.cut();
    await published.publish(version(1), adapter(1));
    expect(await source.newest(version(1))).toEqual(version(1));
    expect(await source.fetch(version(1))).toEqual(adapter(1));
  });

  it("is refused without a wait once a later epoch is listed", async () => {
    const { net, wire } = await learner();
    await net.join("learner", wire.address, { ...LINE, epoch: 3 });
    await expect(net.weights().newest(version(0))).rejects.toThrow(
      "Epoch 3 has replaced job/epoch-2.",
    );
    expect(wire.bytes).toBe(0);
  });

  it("is an outage while its learner is frozen, and then works again", async () => {
    const { net, wire, published } = await learner();
    await published.publish(version(1), largeAdapter(16));
    await published.publish(version(2), adapter(2));
    const source = net.weights({ silenceMs: 300, patienceMs: 0 });
    at(wire, 1, wire.freeze);
    // First in the middle of a transfer, then before the handshake.
    await expect(source.fetch(version(1))).rejects.toThrow(OutageError);
    wire.freeze();
    await expect(source.fetch(version(1))).rejects.toThrow("within 0.3 s");
    wire.freeze(false);
    await eventually(async () =>
      expect(await source.fetch(version(2))).toEqual(adapter(2)),
    );
  });

  it("is not taken to have ended when its server stops", async () => {
    const { net, published } = await learner();
    const server = await serve({ weights: published, drainMs: 60_000 });
    const request = { line: LINE };
    const watch = net
      .peer(server.address)
      .stream(service.watchVersions, request);
    await watch.next();
    const next = expect(watch.next()).rejects.toThrow("stopping");
    await server.close();
    await next;
  });
});
