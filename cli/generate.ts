/** `cohort generate`. */

import { abortable } from "../lib/abortable.ts";
import { at, range } from "../lib/arrays.ts";
import { chooseDevice } from "../lib/engine/device.ts";
import type { Sample } from "../lib/engine/engine.ts";
import { checkStopIds, requestSettings } from "../lib/engine/requests.ts";
import { startEngine } from "../lib/engine/start.ts";
import { InputError } from "../lib/errors.ts";
import { resolveJob } from "../lib/job/load.ts";
import type { Job } from "../lib/job/schema.ts";
import { stacked } from "../lib/job/stacking.ts";
import { readPeftAdapter } from "../lib/model/peft.ts";
import { upToStop } from "../lib/model/stops.ts";
import { loadTokenizer, type Tokenizer } from "../lib/model/tokenizer.ts";
import { deriveSeed } from "../lib/random.ts";
import { requirePlatform } from "../lib/setup/platform.ts";
import { progressTo, type Watch } from "../lib/telemetry/events.ts";
import { openModel } from "../services/learner/inputs.ts";
import {
  type SamplingFlags,
  withSamplingFlags,
} from "./local/sampling-flags.ts";
import {
  findTarget,
  type Target,
  trainedWith,
  withAdapter,
} from "./local/target.ts";
import { print, printJson } from "./terminal/output.ts";
import { watched } from "./terminal/watch.ts";

interface Flags extends SamplingFlags {
  model: string;
  prompt: string;
  system?: string;
  replies: number;
  temperature: number;
}

interface Generation {
  promptIds: number[];
  replies: (Sample & { text: string })[];
}

const DEFAULT_MAX_TOKENS = 256;

export async function run(flags: Flags): Promise<void> {
  requirePlatform();
  const generation = await watched((watch) => generate(flags, watch));
  if (flags.json) return printJson(generation);
  const { replies } = generation;
  for (const [index, { text, ids, finished }] of replies.entries()) {
    print(replies.length > 1 ? [`--- reply ${index + 1} ---`, text] : [text]);
    if (!finished) process.stderr.write(`(cut off at ${ids.length} tokens)\n`);
  }
}

async function generate(flags: Flags, watch: Watch): Promise<Generation> {
  const { signal, onEvent } = watch;
  const named = findTarget(flags.model, onEvent);
  const target = withAdapter(named, flags.adapter, onEvent);
  const job = settingsOf(target, flags);
  const { folder, architecture } = await openModel(target.base, watch);
  const adapter =
    target.adapter && readPeftAdapter(target.adapter, architecture);
  checkStopIds(job.sampling, architecture.vocab);
  const tokenizer = loadTokenizer(folder, job.template);
  const promptIds = encodePrompt(tokenizer, flags);
  const maxTokens = replyRoom(
    flags.maxTokens,
    promptIds.length,
    architecture.context,
  );
  const request = {
    ...requestSettings(job.sampling, tokenizer.stopIds),
    promptIds,
    seeds: range(flags.replies).map((reply) =>
      deriveSeed(job.seed, "generate", reply),
    ),
    temperature: flags.temperature,
    maxTokens,
  };

  const { notice } = chooseDevice(job.device);
  if (notice) onEvent({ type: "notice", message: notice });
  const starting = startEngine({
    folder,
    device: job.device,
    precision: job.precision,
    quantize: job.model.quantize,
    longestSequence: promptIds.length + maxTokens,
    onProgress: progressTo(onEvent),
  });
  const engine = await abortable(starting, signal);
  try {
    if (adapter) await engine.loadAdapter("adapter", adapter);
    onEvent({ type: "progress", task: "Generating" });
    const sampling = engine.sample(adapter ? "adapter" : null, [request]);
    const replies = at(await abortable(sampling, signal), 0).map((sample) => ({
      text: upToStop(tokenizer.decode(sample.ids), request),
      ...sample,
    }));
    return { promptIds, replies };
  } finally {
    await engine.close();
  }
}

/** The flags are checked as a job's options are. Its data is never opened. */
function settingsOf(target: Target, flags: Flags): Job {
  const bare = { model: target.base, data: { train: "prompt" } };
  const options = withSamplingFlags(stacked(bare, trainedWith(target)), flags);
  return resolveJob(options, process.cwd());
}

function encodePrompt(
  tokenizer: Tokenizer,
  { prompt, system }: Flags,
): number[] {
  const ids = tokenizer.encodeChat([
    ...(system === undefined ? [] : [{ role: "system", content: system }]),
    { role: "user", content: prompt },
  ]);
  if (ids.length > 0) return ids;
  throw new InputError("--prompt is empty, so there is nothing to continue.");
}

/** The default gives way to the context. What the user asked for does not. */
function replyRoom(
  maxTokens: number | undefined,
  promptTokens: number,
  context: number,
): number {
  const room = context - promptTokens;
  if (room < 1) {
    throw new InputError(
      `The prompt has ${promptTokens} tokens, but the context is ${context}. Shorten it.`,
    );
  }
  if (maxTokens !== undefined && maxTokens > room) {
    throw new InputError(
      `The prompt has ${promptTokens} tokens and the context is ${context}, so --max-tokens can be at most ${room}.`,
    );
  }
  return maxTokens ?? Math.min(DEFAULT_MAX_TOKENS, room);
}
