/**
 * Trains with the built command, samples from the run, and exports it in every
 * format. PEFT, transformers and llama.cpp then tokenise the same prompt, each with
 * the exported tokenizer and template, and score the same replies.
 */

import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { cohortCommand, trainIn } from "../../bench/cohort.ts";
import { withScratchFolder } from "../../bench/scratch.ts";
import { at } from "../../lib/arrays.ts";
import type { Exported } from "../../lib/export/export.ts";
import { roundingLines } from "../../lib/export/rounding.ts";
import type { Job } from "../../lib/job/schema.ts";
import { readArchitecture } from "../../lib/model/config.ts";
import { locateModel } from "../../lib/model/locate.ts";
import { withLlamaServer } from "../export/llama-server.ts";
import { absoluteErrors, FLOAT32_TOLERANCE, relativeError } from "./compare.ts";
import type { RunScript } from "./peft-check.ts";
import { replySequence } from "./reference.ts";

interface Generation {
  promptIds: number[];
  replies: { ids: number[]; logprobs: number[] }[];
}

interface Scored {
  promptIds: number[];
  logprobs: number[];
}

const PROMPT = "What is 17 + 26? Explain.";

export function checkExports(
  job: Job,
  runScript: RunScript,
): Promise<{ passed: boolean; lines: string[] }> {
  return withScratchFolder(async (folder) => {
    await trainIn(folder, job);
    const run = join(folder, "run");
    const ours = await json<Generation>(
      ...["generate", `--model=${run}`, `--prompt=${PROMPT}`, "--seed=0"],
      ...["--replies=2", "--max-tokens=12", "--precision=float32"],
    );
    let count = 0;
    const exportAs = (format: string, from: string, ...flags: string[]) =>
      json<Exported>(
        ...["export", from, `--format=${format}`, ...flags],
        `--out=${join(folder, `export-${count++}`)}`,
      );
    const base = (await locateModel(job.model.name, job.model)).folder;
    const { vocab } = readArchitecture(base);
    const shards = `--shard-megabytes=${vocab > 1000 ? 200 : 0.1}`;
    const halves = [
      await exportAs("merged", run, "--dtype=bfloat16"),
      await exportAs("merged", run, "--dtype=float16"),
    ];
    const folders = [
      ...halves,
      await exportAs("merged", run, shards),
      ...(job.lora ? [await exportAs("peft", run)] : []),
    ].map((exported) => exported.folder);
    const [given, result] = [join(folder, "in.json"), join(folder, "out.json")];
    await writeFile(given, JSON.stringify(ours));
    const quantize = job.model.quantize ?? "none";
    await runScript("export_check.py", [
      PROMPT,
      given,
      result,
      quantize,
      ...folders,
    ]);
    const python: Scored[] = JSON.parse(await readFile(result, "utf8"));

    const gguf = (await exportAs("gguf", run)).folder;
    const baseGguf = join((await exportAs("gguf", base)).folder, "model.gguf");
    const llama = (...flags: string[]) => inLlama(flags, ours, vocab);
    const lora = ["--lora", join(gguf, "adapter.gguf")];
    const exact = {
      "merged, in transformers": python[2],
      "peft, in PEFT": python[3],
      "gguf, in llama.cpp": await llama("-m", join(gguf, "model.gguf")),
      "gguf adapter, in llama.cpp":
        job.lora && !job.model.quantize
          ? await llama("-m", baseGguf, ...lora)
          : undefined,
    };

    const expected = ours.replies.flatMap(({ logprobs }) => logprobs);
    const effect = relativeError(
      (await llama("-m", baseGguf)).logprobs,
      expected,
    );
    let passed = effect > 100 * FLOAT32_TOLERANCE;
    const lines = [`the base model: ${effect.toExponential(1)} relative`];
    for (const [name, scored] of Object.entries(exact)) {
      if (!scored) continue;
      const error = relativeError(scored.logprobs, expected);
      const same = String(scored.promptIds) === String(ours.promptIds);
      passed &&= same && error < FLOAT32_TOLERANCE;
      lines.push(
        `${name}: ${error.toExponential(1)} relative, ${same ? "the same" : "OTHER"} prompt ids`,
      );
    }
    for (const [index, { dtype, rounding }] of halves.entries()) {
      const { logprobs } = at(python, index);
      const { mean } = absoluteErrors(logprobs, expected);
      passed &&= relativeError(logprobs, expected) < effect;
      lines.push(
        `${dtype}, in transformers: ${mean.toExponential(1)} nats on average`,
        ...(rounding ? roundingLines(rounding) : []).map((line) => `  ${line}`),
      );
    }
    return { passed, lines };
  });
}

async function json<Result>(...args: string[]): Promise<Result> {
  return JSON.parse((await cohortCommand(args)).stdout);
}

function inLlama(
  flags: string[],
  { promptIds, replies }: Generation,
  vocab: number,
): Promise<Scored> {
  return withLlamaServer(flags, async (server) => {
    const { prompt } = await server.post<{ prompt: string }>(
      "/apply-template",
      {
        messages: [{ role: "user", content: PROMPT }],
      },
    );
    const { tokens } = await server.post<{ tokens: number[] }>("/tokenize", {
      content: prompt,
      add_special: true,
    });
    const logprobs: number[] = [];
    for (const { ids } of replies) {
      const sequence = replySequence(promptIds, ids);
      logprobs.push(...(await server.logprobs(sequence, { vocab })));
    }
    return { promptIds: tokens, logprobs };
  });
}
