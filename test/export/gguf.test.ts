import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { at } from "../../lib/arrays.ts";
import { writeGgufAdapter } from "../../lib/export/gguf/adapter.ts";
import { writeGgufModel } from "../../lib/export/gguf/model.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { absoluteErrors } from "../oracle/compare.ts";
import { FAMILIES, readReference } from "../oracle/reference.ts";
import { scratch } from "../setup/scratch.ts";
import { type LlamaServer, withLlamaServer } from "./llama-server.ts";

describe.each(FAMILIES)(
  "llama.cpp gives transformers' log-probs for %s",
  (family) => {
    const reference = readReference(family);
    const { modelFolder: folder, adapter, vocab, temperature } = reference;

    async function error(
      server: LlamaServer,
      variant: "base" | "adapted",
      scale = 1,
    ) {
      const options = { vocab, temperature, scale };
      const found = await server.logprobs(at(reference.sequences, 0), options);
      return absoluteErrors(found, at(reference[variant].logprobs, 0)).largest;
    }

    test("from the base model, with and without the adapter", async () => {
      const out = scratch({});
      const [model, lora] = [join(out, "base.gguf"), join(out, "adapter.gguf")];
      expect(await writeGgufModel(model, { folder })).toEqual([]);
      await writeGgufAdapter(lora, adapter, readArchitecture(folder));
      await withLlamaServer(["-m", model, "--lora", lora], async (server) => {
        expect(await error(server, "base", 0)).toBeLessThan(1e-4);
        expect(await error(server, "adapted")).toBeLessThan(1e-4);
        expect(await error(server, "base")).toBeGreaterThan(0.1);
      });
    });

    test.each([
      ["float32", 1e-4],
      ["float16", 0.02],
      ["bfloat16", 0.15],
    ] as const)("from the merged model in %s", async (dtype, bound) => {
      const model = join(scratch({}), "model.gguf");
      await writeGgufModel(model, { folder, adapter }, { dtype });
      const largest = await withLlamaServer(["-m", model], (server) =>
        error(server, "adapted"),
      );
      expect(largest).toBeLessThan(bound);
    });
  },
);
