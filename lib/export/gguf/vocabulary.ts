/** A `tokenizer.json`, its special tokens and its chat template as GGUF keys. */

import { join } from "node:path";
import { z } from "zod";
import { range } from "../../arrays.ts";
import { InputError } from "../../errors.ts";
import { ownTemplate, withArgumentFixed } from "../../model/chat-template.ts";
import { readJsonFile } from "../../model/json-file.ts";
import { loadTokenizer, type Tokenizer } from "../../model/tokenizer.ts";
import { readTokenizerSettings } from "../../model/tokenizer-settings.ts";
import { stageSchema } from "../../model/tokenizer-stages.ts";
import type { WholeModel } from "../model-tensors.ts";
import type { Metadata } from "./file.ts";
import { splittingName, stagesOf } from "./splitting.ts";

const fileSchema = z.object({
  normalizer: z.unknown().optional(),
  pre_tokenizer: stageSchema.nullish(),
  added_tokens: z.array(
    z.object({
      id: z.int(),
      content: z.string(),
      special: z.boolean().optional(),
    }),
  ),
  model: z.object({
    type: z.literal("BPE", "only a BPE tokenizer has a GGUF form").optional(),
    byte_fallback: z.boolean().nullish(),
    // Not `z.record`, which drops the token `__proto__`.
    vocab: z.custom<Record<string, number>>(),
    merges: z.array(z.union([z.string(), z.tuple([z.string(), z.string()])])),
  }),
});

type TokenizerFile = z.infer<typeof fileSchema>;

const TOKEN_TYPES = { normal: 1, control: 3, added: 4, unused: 5, byte: 6 };
/** llama.cpp ends a reply at any of these three. */
const ENDS = ["eos", "eot", "eom"];

export function vocabularyOf(
  { folder, template, stopIds = [] }: WholeModel,
  size: number,
): { metadata: Metadata; warnings: string[] } {
  const path = join(folder, "tokenizer.json");
  const file = readJsonFile(path, fileSchema);
  const { tokens, types } = tokensOf(file, size);
  const tokenizer = loadTokenizer(folder, template);
  const settings = readTokenizerSettings(folder);
  const id = (text: string | undefined): { u32: number } | undefined => {
    const found = text === undefined ? -1 : tokens.indexOf(text);
    return found < 0 ? undefined : { u32: found };
  };
  const { bos_token, eos_token, pad_token, unk_token } = settings.specialTokens;
  const ends = [
    ...new Set([id(eos_token)?.u32 ?? [], tokenizer.stopIds, stopIds].flat()),
  ].map((u32) => ({ u32 }));
  const [bos] = tokenizer.encodeRaw("");
  const chat = tokenizer.templateSource() ?? ownTemplate(folder, settings);

  const warnings: string[] = [];
  if (ends.length > ENDS.length) {
    const extra = ends.slice(ENDS.length).map(({ u32 }) => u32);
    warnings.push(
      `GGUF has room for three stop ids, so ${extra.join(", ")} may not end a reply in llama.cpp.`,
    );
  }
  const keys: Metadata = {
    ...algorithmOf(path, file, tokens, warnings),
    tokens,
    token_type: { array: types },
    // Left out, it would be whichever ordinary token llama.cpp assumes.
    bos_token_id: bos === undefined ? (id(bos_token) ?? ends[0]) : { u32: bos },
    ...Object.fromEntries(ENDS.map((end, i) => [`${end}_token_id`, ends[i]])),
    padding_token_id: id(pad_token),
    unknown_token_id: id(unk_token),
    add_bos_token: bos !== undefined && chatsStartWith(bos, tokenizer),
    add_eos_token: false,
  };
  const metadata = Object.fromEntries([
    ...Object.entries(keys).map(([key, to]) => [`tokenizer.ggml.${key}`, to]),
    // llama.cpp always passes this one, which would undo the job's setting.
    [
      "tokenizer.chat_template",
      chat && withArgumentFixed(chat, "enable_thinking"),
    ],
  ]);
  return { metadata, warnings };
}

/** One for each row of the embedding, which may have more than the tokenizer. */
function tokensOf(
  { model, added_tokens }: TokenizerFile,
  size: number,
): { tokens: string[]; types: Int32Array } {
  const tokens = range(size).map((id) => `[PAD${id}]`);
  const types = new Int32Array(size).fill(TOKEN_TYPES.unused);
  function set(id: number, text: string, type: keyof typeof TOKEN_TYPES): void {
    if (id >= size) return;
    tokens[id] = text;
    types[id] = TOKEN_TYPES[type];
  }
  for (const [text, id] of Object.entries(model.vocab)) {
    const isByte = model.byte_fallback && /^<0x[0-9A-F]{2}>$/.test(text);
    set(id, text, isByte ? "byte" : "normal");
  }
  for (const { id, content, special } of added_tokens) {
    set(id, content, special ? "control" : "added");
  }
  return { tokens, types };
}

function algorithmOf(
  path: string,
  { model, pre_tokenizer, normalizer }: TokenizerFile,
  tokens: string[],
  warnings: string[],
): Metadata {
  const stages = stagesOf(pre_tokenizer);
  const merges = model.merges.map((merge) =>
    typeof merge === "string" ? merge.split(" ") : merge,
  );
  if (stages.some(({ type }) => type === "ByteLevel")) {
    const pre = splittingName(stages);
    if (!pre) {
      warnings.push(
        "llama.cpp may split text differently: the tokenizer's rules are not those of GPT-2, SmolLM, Qwen or Llama 3. Send it token ids.",
      );
    }
    const pairs = merges.map((pair) => pair.join(" "));
    return { model: "gpt2", pre: pre ?? "gpt-2", merges: pairs };
  }
  if (!model.byte_fallback) {
    throw new InputError(
      `${path} is neither byte-level nor has byte fallback, so it has no GGUF form.`,
    );
  }
  // SentencePiece joins the pair whose token scores highest: the earliest merge.
  const ranks = new Map(
    merges.map((pair, rank) => [pair.join(""), rank] as const).reverse(),
  );
  const score = (token: string): number => -(ranks.get(token) ?? merges.length);
  const prefixed =
    JSON.stringify(normalizer ?? null).includes('"Prepend"') ||
    stages.some(
      ({ type, prepend_scheme }) =>
        type === "Metaspace" && prepend_scheme !== "never",
    );
  return {
    model: "llama",
    pre: "default",
    scores: { array: Float32Array.from(tokens, score) },
    add_space_prefix: prefixed,
  };
}

/** With `add_bos_token`, llama.cpp puts one before every chat, wanted or not. */
function chatsStartWith(bos: number, tokenizer: Tokenizer): boolean {
  try {
    return tokenizer.encodeChat([{ role: "user", content: "?" }])[0] === bos;
  } catch {
    return true;
  }
}
