/** What a model's small JSON files say about its tokens. */

import { join } from "node:path";
import { z } from "zod";
import { readOptionalJsonFile } from "./json-file.ts";

export interface TokenizerSettings {
  /** The text of each, under the name that templates know it by. */
  specialTokens: z.infer<typeof specialTokensSchema>;
  addBos: boolean;
  chatTemplate: string | undefined;
  /** Every `eos_token_id` of `config.json` and `generation_config.json`. */
  eosIds: number[];
}

const token = z
  .union([z.string(), z.object({ content: z.string() })])
  .nullish()
  .transform((value) => (typeof value === "string" ? value : value?.content))
  .optional();

const specialTokensSchema = z.object({
  bos_token: token,
  eos_token: token,
  pad_token: token,
  unk_token: token,
});

const tokenizerConfigSchema = specialTokensSchema.extend({
  add_bos_token: z.boolean().nullish(),
  chat_template: z
    .union([
      z.string(),
      z.array(z.object({ name: z.string(), template: z.string() })),
    ])
    .nullish(),
});

const id = z.int().nonnegative();
const eosSchema = z.object({
  eos_token_id: z.union([id, z.array(id)]).nullish(),
});

export function readTokenizerSettings(folder: string): TokenizerSettings {
  const read = <T>(name: string, schema: z.ZodType<T>): T =>
    readOptionalJsonFile(join(folder, name), schema);
  const { add_bos_token, chat_template, ...named } = read(
    "tokenizer_config.json",
    tokenizerConfigSchema,
  );
  const older = read("special_tokens_map.json", specialTokensSchema);
  return {
    specialTokens: Object.fromEntries(
      [...Object.entries(older), ...Object.entries(named)].filter(
        ([, text]) => text !== undefined,
      ),
    ),
    addBos: add_bos_token ?? false,
    chatTemplate: Array.isArray(chat_template)
      ? chat_template.find(({ name }) => name === "default")?.template
      : (chat_template ?? undefined),
    eosIds: ["config.json", "generation_config.json"].flatMap(
      (name) => read(name, eosSchema).eos_token_id ?? [],
    ),
  };
}
