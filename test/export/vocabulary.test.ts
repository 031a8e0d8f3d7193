/** llama.cpp tokenises with our GGUF's vocabulary, and Python's ids are expected. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeGgufModel } from "../../lib/export/gguf/model.ts";
import { weightList } from "../../lib/model/architecture.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { fromFloat32 } from "../../lib/model/floats.ts";
import { locateModel } from "../../lib/model/locate.ts";
import { writeSafetensors } from "../../lib/model/safetensors-writer.ts";
import oracle from "../model/tokenizer-oracle.json" with { type: "json" };
import { scratch } from "../setup/scratch.ts";
import { withLlamaServer } from "./llama-server.ts";

const smollm2 = (await locateModel(oracle.model.name, oracle.model)).folder;
const json = (name) => JSON.parse(readFileSync(join(smollm2, name), "utf8"));

/** A model of zeros around SmolLM2's tokenizer, or that in another's style. */
async function ggufIn(style: string) {
  const { patch } = oracle.styles[style];
  const folder = scratch({
    "tokenizer.json": { ...json("tokenizer.json"), ...patch },
    "tokenizer_config.json": json("tokenizer_config.json"),
    "config.json": {
      ...json("config.json"),
      ...{ num_hidden_layers: 1, hidden_size: 8, intermediate_size: 8 },
      ...{ num_attention_heads: 1, num_key_value_heads: 1 },
    },
  });
  const zeros = weightList(readArchitecture(folder)).map(({ name, shape }) => [
    name,
    fromFloat32(new Float32Array(shape.reduce((a, b) => a * b)), shape),
  ]);
  writeSafetensors(
    join(folder, "model.safetensors"),
    Object.fromEntries(zeros),
  );
  const file = join(folder, "model.gguf");
  return { file, warnings: await writeGgufModel(file, { folder }) };
}

test.each(["SmolLM2", "Qwen", "Llama 3", "Llama 2"])(
  "in the %s style",
  async (style) => {
    const { file, warnings } = await ggufIn(style);
    expect(warnings).toEqual([]);
    await withLlamaServer(["-m", file], async ({ post }) => {
      const encode = async (content) =>
        (await post("/tokenize", { content, add_special: true })).tokens;
      for (const [index, text] of oracle.texts.entries()) {
        // llama.cpp has its own way with bytes that have no token, and no NFC.
        if (text.includes("bytes the vocabulary lacks")) continue;
        const given = style === "Qwen" ? text.normalize("NFC") : text;
        expect(await encode(given)).toEqual(oracle.styles[style].ids[index]);
      }
      if (style !== "SmolLM2") return;
      for (const [index, messages] of oracle.chats.entries()) {
        const { prompt } = await post("/apply-template", { messages });
        expect(await encode(prompt)).toEqual(oracle.chatIds[index]);
      }
    });
  },
);

test("splitting rules that llama.cpp lacks are warned of", async () => {
  expect((await ggufIn("prefix space")).warnings).toEqual([
    expect.stringContaining("may split text differently"),
  ]);
});
