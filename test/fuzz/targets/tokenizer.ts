/** A tokenizer's files and its chat template. What loads must also work. */

import assert from "node:assert";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadTokenizer } from "../../../lib/model/tokenizer.ts";
import { packageRoot } from "../../../lib/package.ts";
import oracle from "../../model/tokenizer-oracle.json" with { type: "json" };
import { defineTarget } from "../target.ts";

const byteLevel = JSON.parse(
  readFileSync(join(packageRoot, "test/fixtures/models/llama/tokenizer.json")),
);

const CHAT = [
  { role: "system", content: "Be brief." },
  { role: "user", content: " Is the sum 1234, café 上 😀?\n" },
  { role: "assistant", content: "It's the one." },
];

export default defineTarget({
  seeds: () =>
    Object.values(oracle.styles).map(({ patch }) => ({
      "tokenizer.json": JSON.stringify({ ...byteLevel, ...patch }),
      "tokenizer_config.json": JSON.stringify({
        bos_token: { content: "<|im_start|>" },
        eos_token: "<|im_end|>",
        add_bos_token: true,
      }),
      "generation_config.json": '{"eos_token_id": [1, 2]}',
      "chat_template.jinja": oracle.template,
    })),
  words: [
    "{{",
    "}}",
    "{%",
    "%}",
    "{% endfor %}",
    " | tojson",
    "[0]",
    "(",
    "not ",
  ],
  run(folder) {
    const tokenizer = loadTokenizer(folder);
    const ids = [
      ...tokenizer.encodeRaw(CHAT[1].content),
      ...tokenizer.encodeSupervised(CHAT, "replies").ids,
    ];
    assert(ids.every((id) => Number.isInteger(id) && id >= 0));
    assert.equal(typeof tokenizer.decode(ids), "string");
  },
});
