import {
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { InputError } from "../../lib/errors.ts";
import { type LocateOptions, locateModel } from "../../lib/model/locate.ts";
import { scratch } from "../setup/scratch.ts";
import { HASTY } from "../setup/server.ts";
import {
  COMMIT,
  checksum,
  fixtureFiles,
  REPO,
  startHub,
} from "./hub-stand-in.ts";

const locate = (name = REPO, options: LocateOptions = {}) =>
  locateModel(name, { patience: HASTY, ...options });

async function expectRefusal(attempt: Promise<unknown>, message: RegExp) {
  await expect(attempt).rejects.toThrow(message);
  await expect(attempt).rejects.toBeInstanceOf(InputError);
}

describe("a Hub model", () => {
  test.each(["llama", "qwen2"])(
    "%s lands in Python's layout",
    async (family) => {
      const { state, cache } = await startHub(family);
      const folder = join(cache, "snapshots", COMMIT);
      expect(await locate()).toEqual({ folder, revision: COMMIT });
      for (const [name, content] of state.files) {
        const blob = `../../blobs/${checksum(name, content)}`;
        expect(readlinkSync(join(folder, name))).toBe(blob);
        expect(readFileSync(join(folder, name)).equals(content)).toBe(true);
      }
      expect(readFileSync(join(cache, "refs/main"), "utf8")).toBe(COMMIT);
      expect(readdirSync(join(cache, ".no_exist", COMMIT))).toContain(
        "special_tokens_map.json",
      );
    },
  );

  test("can be checked without its weights, which come when it is loaded", async () => {
    await startHub();
    const { folder } = await locate(REPO, { weights: false });
    expect(readdirSync(folder)).toContain("tokenizer.json");
    expect(readdirSync(folder)).not.toContain("model.safetensors");
    await locate();
    expect(readdirSync(folder)).toContain("model.safetensors");
  });

  test("once cached needs no request, by branch or by commit", async () => {
    const { site } = await startHub("qwen2");
    const first = await locate(REPO, { revision: "refs/pr/1" });
    site.requests.length = 0;
    expect(await locate(REPO, { revision: "refs/pr/1" })).toEqual(first);
    expect(await locate(REPO, { revision: COMMIT })).toEqual(first);
    expect(site.requests).toEqual([]);
  });

  test("cached by another program loads offline, and is completed online", async () => {
    const { site, cache } = await startHub("qwen2");
    const { folder } = await locate();
    rmSync(join(cache, ".no_exist"), { recursive: true });
    rmSync(join(folder, "generation_config.json"));
    site.requests.length = 0;

    vi.stubEnv("HF_HUB_OFFLINE", "1");
    const onProgress = vi.fn();
    expect((await locate(REPO, { onProgress })).folder).toBe(folder);
    expect(onProgress.mock.lastCall?.[0].task).toMatch(/no generation_config/);
    expect(site.requests).toEqual([]);

    vi.stubEnv("HF_HUB_OFFLINE", "0");
    await locate();
    expect(readdirSync(folder)).toContain("generation_config.json");
  });

  test("asked for twice at once is downloaded once", async () => {
    const { storage } = await startHub();
    const [first, second] = await Promise.all([locate(), locate()]);
    expect(first).toEqual(second);
    expect(storage.requests).toHaveLength(1);
  });

  test("whose download failed goes on from what it has", async () => {
    const { state, storage, cache } = await startHub();
    state.storageIsDown = true;
    await expect(locate()).rejects.toThrow(/HTTP 503.*Check the network/);
    const weights = state.files.get("model.safetensors") ?? Buffer.of();
    const blob = join(cache, "blobs", checksum("model.safetensors", weights));
    writeFileSync(`${blob}.incomplete`, weights.subarray(0, 500));
    state.storageIsDown = false;
    await locate();
    expect(storage.requests.at(-1)?.headers.range).toBe("bytes=500-");
    expect(readFileSync(blob).equals(weights)).toBe(true);
  });

  test.each(["variable", "file"])(
    "that is gated takes a token from its %s, which stays with the Hub",
    async (source) => {
      const { state, storage, home } = await startHub();
      state.gatedBy = "made-up";
      await expectRefusal(locate(), /is gated. Accept its terms.*set HF_TOKEN/);
      if (source === "file") writeFileSync(join(home, "token"), "made-up\n");
      else vi.stubEnv("HF_TOKEN", "made-up");
      await locate();
      const sent = storage.requests.map(({ headers }) => headers.authorization);
      expect(sent).toEqual([undefined]);
    },
  );

  test("that is not cached says so under HF_HUB_OFFLINE", async () => {
    const { site } = await startHub();
    vi.stubEnv("HF_HUB_OFFLINE", "true");
    await expect(locate()).rejects.toThrow(/HF_HUB_OFFLINE is set/);
    expect(site.requests).toEqual([]);
  });

  test("with an unknown name or revision is refused", async () => {
    await startHub();
    await expectRefusal(locate("owner/tinny"), /spelling.*private.*HF_TOKEN/);
    await expectRefusal(locate(REPO, { revision: "v2" }), /no revision "v2"/);
    await expectRefusal(locate(REPO, { revision: "../x" }), /is not a branch/);
  });

  const outside = '{"weight_map": {"w": "../w.safetensors"}}';
  test.each([
    [/owner\/tiny .*model_type gpt2/, "config.json", '{"model_type": "gpt2"}'],
    [/with a config.json/, "config.json", null],
    [/no tokenizer.json/, "tokenizer.json", null],
    [/reads only safetensors/, "model.safetensors.index.json", null],
    [/own folder/, "model.safetensors.index.json", outside],
  ])("is refused before its weights: %s", async (message, name, content) => {
    const { state, storage } = await startHub("qwen2");
    if (content === null) state.files.delete(name);
    else state.files.set(name, Buffer.from(content));
    await expectRefusal(locate(), message);
    expect(storage.requests).toEqual([]);
  });
});

describe("a folder", () => {
  test("is used where it is", async () => {
    const folder = scratch(Object.fromEntries(fixtureFiles("qwen3")));
    expect(await locate(folder)).toEqual({ folder, revision: null });
    await expectRefusal(locate(folder, { revision: "v2" }), /is a folder/);
  });

  test("that holds no model says what it holds", async () => {
    const folder = scratch({ "adapter_config.json": {}, "a/model.gguf": "" });
    await expectRefusal(locate("./modle"), /no folder ".\/modle"/);
    await expectRefusal(locate(folder), /holds an adapter/);
    await expectRefusal(locate(join(folder, "a")), /has no config.json/);
    await expectRefusal(locate(join(folder, "a/model.gguf")), /is a file/);
  });
});
