/** The servers file and the tokens file. No refusal may quote a secret in them. */

import assert from "node:assert";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { readServersFile } from "../../../lib/servers/file.ts";
import { readTokens } from "../../../services/api/tokens.ts";
import { defineTarget } from "../target.ts";

const SECRET = "sk-0123456789abcdef";

const SERVERS = `judge: { url: https://a.example/v1, keyVariable: JUDGE_KEY }
scorer: https://b.example
gpus: { type: vllm, servers: [http://c.example], folder: w, keyFile: ${SECRET} }
cpu: { type: llama.cpp, program: bin/server, args: [--threads, 2] }
`;

const TOKENS = `- { team: a, role: write, token: ${SECRET} }
- team: b
  role: read
  sha256: ${"ab".repeat(32)}
`;

export default defineTarget({
  seeds: () => [{ "servers.yaml": SERVERS }, { "tokens.yaml": TOKENS }],
  words: [SECRET, `${SECRET}: `, `*${SECRET}`, `!${SECRET} `, "<<: ", "- "],
  run(folder) {
    const [name] = readdirSync(folder);
    const read = name === "tokens.yaml" ? readTokens : readServersFile;
    try {
      read(join(folder, name));
    } catch (error) {
      assert(!error.message.includes(SECRET), error.message);
      throw error;
    }
  },
});
