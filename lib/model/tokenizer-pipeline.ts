/**
 * Runs a `tokenizer.json` on @huggingface/tokenizers, mended wherever that port
 * departs from the Rust original, whose ids the model was trained on.
 */

import { isUtf8 } from "node:buffer";
import { Tokenizer } from "@huggingface/tokenizers";
import { z } from "zod";
import { causeOf, isMapping } from "../data/values.ts";
import { InputError } from "../errors.ts";
import { readJsonFile } from "./json-file.ts";
import { mendStage, stageSchema } from "./tokenizer-stages.ts";

interface Pipeline {
  /** Adds no special tokens. */
  encode(text: string): number[];
  /** Leaves out special tokens, and ids that have no token. */
  decode(ids: number[]): string;
  /** Keeps special tokens. */
  spell(ids: number[]): string;
  idOf(token: string): number | undefined;
  specialIds: number[];
  /** The id that the post-processor puts before every text, if any. */
  bos: number | undefined;
}

/** What we use of the library, whose own types do not resolve as ES modules. */
interface Port {
  encode(
    text: string,
    options: { add_special_tokens: boolean },
  ): { ids: number[] };
  token_to_id(token: string): number | undefined;
  id_to_token(id: number): string | undefined;
  model: { encode(words: string[]): string[] };
  decoder: { decode(tokens: string[]): string } | null;
}

/** Passes through every stage: a file that fails on it would fail in a run. */
const TRIAL = " The sum's 12 é 上 😀\n";

const isId = (id: unknown): boolean => Number.isInteger(id) && Number(id) >= 0;
const isText = (value: unknown): boolean => typeof value === "string";
const isPair = (value: unknown): boolean =>
  Array.isArray(value) && value.length === 2 && value.every(isText);

/** Files from before `tokenizers` 0.20 have "left right", and later ones a pair. */
const mergesSchema = z.custom<unknown[]>(
  (list) => Array.isArray(list) && (list.every(isText) || list.every(isPair)),
  "expected a list of pairs of tokens",
);

/** The two long tables are checked in place, where a schema of them would copy. */
const fileSchema = z.looseObject({
  model: z.looseObject({
    type: z.string().nullish(),
    vocab: z.custom<object>(
      (vocab) =>
        isMapping(vocab)
          ? Object.values(vocab).every(isId)
          : Array.isArray(vocab),
      "expected a mapping from tokens to ids",
    ),
    merges: mergesSchema.optional(),
    unk_token: z.string().nullish(),
    byte_fallback: z.boolean().nullish(),
  }),
  pre_tokenizer: stageSchema.nullable(),
  added_tokens: z.array(
    z.looseObject({
      id: z.int().nonnegative(),
      content: z.string().min(1),
      special: z.boolean().optional(),
      single_word: z
        .literal(false, "single_word tokens are not supported")
        .optional(),
    }),
  ),
});

type TokenizerFile = z.output<typeof fileSchema>;

/** Without `merges` it is smaller, and can only decode. */
export function loadPipeline(file: string, { merges = true } = {}): Pipeline {
  const json = readJsonFile(file, fileSchema);
  if (!merges) json.model.merges &&= [];
  try {
    const pipeline = pipelineOf(json);
    const ids = pipeline.encode(TRIAL);
    if (!ids.every(isId)) throw new Error("its unk_token has no id");
    pipeline.decode(ids);
    return pipeline;
  } catch (error) {
    const cause = causeOf(
      error,
      "one of its stages lacks a setting, or has a wrong one",
    );
    throw new InputError(`${file} cannot be used: ${cause}.`);
  }
}

function pipelineOf(json: TokenizerFile): Pipeline {
  const pre_tokenizer = json.pre_tokenizer && mendStage(json.pre_tokenizer);
  const port: Port = new Tokenizer({ ...json, pre_tokenizer }, {});
  const { type, unk_token, byte_fallback } = json.model;
  if (type === "BPE" && !unk_token && !byte_fallback) dropUnknownEarly(port);

  const special = new Set(
    json.added_tokens.filter((token) => token.special).map(({ id }) => id),
  );
  const encode = (text: string): number[] =>
    port.encode(text, { add_special_tokens: false }).ids;
  const [first] = port.encode("a", { add_special_tokens: true }).ids;
  function spell(ids: number[]): string {
    const tokens = ids.flatMap((id) => port.id_to_token(id) ?? []);
    const mended = byte_fallback ? joinByteTokens(tokens) : tokens;
    return port.decoder?.decode(mended) ?? tokens.join(" ");
  }
  return {
    encode,
    decode: (ids) => spell(ids.filter((id) => !special.has(id))),
    spell,
    specialIds: [...special],
    idOf: (token) => port.token_to_id(token),
    bos: first === encode("a")[0] ? undefined : first,
  };
}

/**
 * A vocabulary may lack some bytes, as SmolLM2's does. The original drops them
 * before merging, so that their neighbours can join; the port, only after.
 */
function dropUnknownEarly(port: Port): void {
  const merge = port.model.encode.bind(port.model);
  const known = (character: string): boolean =>
    port.token_to_id(character) !== undefined;
  port.model.encode = (words) =>
    merge(words.map((word) => [...word].filter(known).join("")));
}

/**
 * Turns each run of tokens such as `<0xE2>` into text. The original keeps a byte
 * order mark, and gives one U+FFFD for every byte of a run that is not UTF-8.
 */
function joinByteTokens(tokens: string[]): string[] {
  const joined: (string | number[])[] = [];
  for (const token of tokens) {
    const hex = /^<0x([0-9A-Fa-f]{2})>$/.exec(token)?.[1];
    const run = joined.at(-1);
    if (hex === undefined) joined.push(token);
    else if (Array.isArray(run)) run.push(Number.parseInt(hex, 16));
    else joined.push([Number.parseInt(hex, 16)]);
  }
  return joined.map((part) => {
    if (typeof part === "string") return part;
    const bytes = Buffer.from(part);
    return isUtf8(bytes) ? bytes.toString() : "\uFFFD".repeat(bytes.length);
  });
}
