/** Real llama.cpp, asked what it makes of a GGUF file. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Agent, request } from "undici";
import type { Sequence } from "../../lib/engine/engine.ts";
import { findProgram } from "../programs.ts";

export interface LlamaServer {
  post<Reply>(path: string, body: object): Promise<Reply>;
  /** Of the masked tokens. `scale` is that of the adapter, if there is one. */
  logprobs(
    sequence: Sequence,
    options: { vocab: number; temperature?: number; scale?: number },
  ): Promise<number[]>;
}

interface Completion {
  completion_probabilities: {
    top_logprobs: { id: number; logprob: number }[];
  }[];
}

/** Its default cache and attention are in f16, which would hide small faults. */
const EXACT = ["-ctk", "f32", "-ctv", "f32", "-fa", "off"];
const SMALL = ["-c", "512", "-np", "1", "-t", "1", "--no-warmup"];

export async function withLlamaServer<Result>(
  flags: string[],
  use: (server: LlamaServer) => Promise<Result>,
): Promise<Result> {
  const program = await findProgram("llama-server", "llama.cpp=*=cpu*");
  const folder = mkdtempSync(join(tmpdir(), "llama-"));
  const socketPath = join(folder, "http.sock");
  const child = spawn(
    program,
    [...flags, ...EXACT, ...SMALL, "--host", socketPath],
    { stdio: ["ignore", "ignore", "pipe"] },
  );
  let log = "";
  child.stderr.on("data", (text) => {
    log = `${log}${text}`.slice(-3000);
  });
  const closed = once(child, "close");
  const dispatcher = new Agent({ connect: { socketPath } });

  async function post<Reply>(path: string, body: object): Promise<Reply> {
    const reply = await request(`http://localhost${path}`, {
      method: "POST",
      body: JSON.stringify(body),
      dispatcher,
    });
    const text = await reply.body.text();
    if (reply.statusCode !== 200) throw new Error(`${path}: ${text}`);
    return JSON.parse(text);
  }

  const logprobs: LlamaServer["logprobs"] = async ({ ids, mask }, options) => {
    const { vocab, temperature = 1, scale = 1 } = options;
    const found: number[] = [];
    for (const [place, id] of ids.entries()) {
      if (!mask[place]) continue;
      const reply = await post<Completion>("/completion", {
        prompt: ids.slice(0, place),
        n_predict: 1,
        n_probs: vocab,
        lora: [{ id: 0, scale }],
        cache_prompt: false,
        // A token that is part of a character would get no log-probs.
        grammar: 'root ::= "a"',
      });
      const row = reply.completion_probabilities[0]?.top_logprobs ?? [];
      const total = row.reduce(
        (sum, { logprob }) => sum + Math.exp(logprob / temperature),
        0,
      );
      const own = row.find((token) => token.id === id)?.logprob ?? Number.NaN;
      found.push(own / temperature - Math.log(total));
    }
    return found;
  };

  try {
    while (!(await post("/tokenize", { content: "" }).catch(() => null))) {
      if (child.exitCode !== null || child.signalCode !== null) {
        throw new Error(`llama-server ended:\n${log}`);
      }
      await sleep(20);
    }
    return await use({ post, logprobs });
  } finally {
    child.kill("SIGKILL");
    await Promise.all([closed, dispatcher.destroy()]);
    rmSync(folder, { recursive: true });
  }
}
