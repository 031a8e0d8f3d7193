import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { chatTemplate } from "../../lib/model/chat-template.ts";
import { locateModel } from "../../lib/model/locate.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import { readTokenizerSettings } from "../../lib/model/tokenizer-settings.ts";
import { packageRoot } from "../../lib/package.ts";
import { scratch } from "../setup/scratch.ts";
import oracle from "./tokenizer-oracle.json" with { type: "json" };

const DATA = join(packageRoot, "../shared/data");
const NO_DATA = "GSM8K and Qwen's templates are not beside this clone";

const digest = (value: unknown) =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex");
const renderer = (folder: string) =>
  chatTemplate(folder, readTokenizerSettings(folder), undefined, {}).render;

let smollm2: string;
beforeAll(async () => {
  smollm2 = (await locateModel(oracle.model.name, oracle.model)).folder;
});

describe("encoding and decoding equal Python's", () => {
  test.each(Object.entries(oracle.styles))("in the %s style", (_, expected) => {
    const file = readFileSync(join(smollm2, "tokenizer.json"), "utf8");
    const { encode, decode } = loadTokenizer(
      scratch({ "tokenizer.json": { ...JSON.parse(file), ...expected.patch } }),
    );
    expect(oracle.texts.map(encode)).toEqual(expected.ids);
    expect(digest(oracle.mixed.map(encode))).toBe(expected.mixed);
    expect(expected.ids.map(decode)).toEqual(expected.decoded);
    expect(expected.replies.map(decode)).toEqual(expected.replyTexts);
  });
});

test("all of GSM8K gets the ids that Python gives it", ({ skip }) => {
  skip(!existsSync(DATA), NO_DATA);
  const texts = ["train", "test"]
    .flatMap((split) =>
      readFileSync(join(DATA, `gsm8k/${split}.jsonl`), "utf8")
        .trim()
        .split("\n"),
    )
    .map((line) => JSON.parse(line))
    .flatMap((row) => [row.question, row.answer]);
  const ids = texts.map(loadTokenizer(smollm2).encode);
  expect({ texts: ids.length, ids: digest(ids) }).toEqual(oracle.shared.gsm8k);
});

describe("chat templates", () => {
  test("SmolLM2's gives the ids that transformers renders", () => {
    const { encodeChat } = loadTokenizer(smollm2);
    expect(oracle.chats.map(encodeChat)).toEqual(oracle.chatIds);
  });

  test("Qwen's render as in transformers", ({ skip }) => {
    skip(!existsSync(DATA), NO_DATA);
    for (const [name, expected] of Object.entries(oracle.shared.templates)) {
      const render = renderer(join(DATA, "models", name));
      expect(digest(oracle.chats.map(render)), name).toBe(expected);
    }
  });

  test("a .jinja file wins, even when saved with Windows line ends", () => {
    const folder = scratch({
      "chat_template.jinja": oracle.template.replaceAll("\n", "\r\n"),
      "tokenizer_config.json": {
        chat_template: "the older one",
        bos_token: { content: "<|im_start|>" },
      },
      "special_tokens_map.json": { eos_token: "<|im_end|>" },
    });
    expect(oracle.chats.map(renderer(folder))).toEqual(oracle.rendered);
  });

  test("of several named templates, the default is used", () => {
    const chat_template = [
      { name: "tool_use", template: "tools" },
      { name: "default", template: "plain" },
    ];
    const folder = scratch({ "tokenizer_config.json": { chat_template } });
    expect(renderer(folder)([])).toBe("plain");
  });

  test("a missing or objecting template is explained", () => {
    expect(() => renderer(scratch())([])).toThrow(/has no chat template/);
    const strict = "{{ raise_exception('No system role') }}";
    const render = renderer(scratch({ "chat_template.jinja": strict }));
    expect(() => render([])).toThrow(/template failed: No system role/);
  });
});

describe("special ids", () => {
  const pieces = oracle.styles["Llama 2"].patch;
  const { vocab } = pieces.model;
  const bos = vocab["<s>"];
  const addsBos = {
    type: "TemplateProcessing",
    single: [
      { SpecialToken: { id: "<s>", type_id: 0 } },
      { Sequence: { id: "A", type_id: 0 } },
    ],
  };
  const load = (patch: object, files: Record<string, unknown> = {}) =>
    loadTokenizer(
      scratch({ "tokenizer.json": { ...pieces, ...patch }, ...files }),
    );

  test.each([
    ["post-processor", { post_processor: addsBos }, false],
    ["add_bos_token", {}, true],
  ])("a BOS asked for by %s comes exactly once", (_, patch, add_bos_token) => {
    const tokenizer = load(patch, {
      "tokenizer_config.json": {
        add_bos_token,
        bos_token: "<s>",
        chat_template: "{{ bos_token }}{{ messages[0].content }}",
      },
    });
    const expected = [bos, ...tokenizer.encode("two")];
    expect(tokenizer.encodeRaw("two")).toEqual(expected);
    expect(tokenizer.encodeRaw("<s>two")).toEqual(expected);
    expect(tokenizer.encodeChat([{ role: "user", content: "two" }])).toEqual(
      expected,
    );
  });

  test("a model that only names a BOS gets none", () => {
    const tokenizer = load(
      {},
      { "tokenizer_config.json": { bos_token: "<s>" } },
    );
    expect(tokenizer.encodeRaw("two")).toEqual(tokenizer.encode("two"));
  });

  test("stop ids come from all three places, and have no text", () => {
    const { stopIds, decode } = load(
      {},
      {
        "config.json": { eos_token_id: vocab.a },
        "generation_config.json": { eos_token_id: [vocab.b, vocab.a] },
        "tokenizer_config.json": { eos_token: "</s>" },
      },
    );
    expect(stopIds).toEqual([vocab.a, vocab.b, vocab["</s>"]]);
    expect(decode([vocab.c, vocab.b])).toBe("c");
  });

  test.each([
    [{ model: { ...pieces.model, merges: [["a"]] } }, "model.merges: expected"],
    [{ model: { ...pieces.model, vocab: { a: -1 } } }, "model.vocab: expected"],
    [{ normalizer: { type: {} } }, "one of its stages"],
    [{ decoder: { type: "Sequence", decoders: 1 } }, "one of its stages"],
  ])("a damaged file is refused as it loads: %#", (patch, cause) => {
    expect(() => load(patch)).toThrow(cause);
  });

  test("a stage that would give other ids is refused by name", () => {
    const pre_tokenizer = { type: "Split", behavior: "MergedWithNext" };
    expect(() => load({ pre_tokenizer })).toThrow(/tokenizer.json.*MergedWith/);
  });
});
