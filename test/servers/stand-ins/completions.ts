/** `POST /v1/completions`, as far as vLLM and SGLang agree on it. */

import { randomUUID } from "node:crypto";
import { z } from "zod";
import { range, sum } from "../../../lib/arrays.ts";
import { type Distributions, ranked } from "./draw.ts";
import type { Order, Sample, Scheduler, Token } from "./scheduler.ts";
import { type Call, Refusal } from "./server.ts";

const ids = z.array(z.int().nonnegative()).min(1);

/** Fields that are not named are dropped without a word. */
export const commonFields = z.object({
  prompt: z.union([ids, z.array(ids).min(1), z.string(), z.array(z.string())]),
  n: z.int().min(1).default(1),
  seed: z.number().refine(Number.isInteger).nullish(),
  logprobs: z.int().nonnegative().nullish(),
  stop: z.union([z.string(), z.array(z.string())]).nullish(),
  stop_token_ids: z.array(z.int()).nullish(),
  ignore_eos: z.boolean().default(false),
  skip_special_tokens: z.boolean().default(true),
  return_token_ids: z.boolean().nullish(),
  cache_salt: z.string().min(1).nullish(),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
});

/** The real servers act on these, so a stand-in must not pass them over. */
const UNBUILT = [
  ...["echo", "logit_bias", "min_tokens", "prompt_logprobs", "response_format"],
  ...["presence_penalty", "frequency_penalty", "allowed_token_ids"],
];

export function parse<T>(schema: z.ZodType<T>, body: Call["body"]): T {
  const unbuilt = UNBUILT.find((field) => body[field]);
  if (unbuilt) throw new Refusal(501, `The stand-in lacks ${unbuilt}.`);
  const { data, error } = schema.safeParse(body);
  if (error) throw new Refusal(400, z.prettifyError(error), "Bad Request");
  return data;
}

export function promptsOf(
  { prompt }: z.output<typeof commonFields>,
  { tokenizer, architecture }: Scheduler,
): number[][] {
  const one = typeof prompt === "string" || typeof prompt[0] === "number";
  return (one ? [prompt] : prompt).map((given) => {
    const ids = typeof given === "string" ? tokenizer.encodeRaw(given) : given;
    const beyond = ids.find((id) => id >= architecture.vocab);
    if (beyond)
      throw new Refusal(400, `Token id ${beyond} is out of vocabulary`);
    return ids;
  });
}

interface Completion {
  request: z.output<typeof commonFields>;
  model: string;
  prompts: number[][];
  order(promptIds: number[], choice: number): Order;
  admits(): boolean;
  meaning: keyof Distributions;
  /** Whether the text keeps its stop. */
  keepsStop: boolean;
  spell(id: number): string;
  /** A choice's fields that only this server has. */
  ownFields(sample: Sample): object;
  /** The same for a whole reply. */
  replyFields?: object;
}

export async function complete(
  { response, gone, fault }: Call,
  scheduler: Scheduler,
  completion: Completion,
): Promise<object | undefined> {
  const { request, model, prompts } = completion;
  const head = {
    id: `cmpl-${randomUUID()}`,
    object: "text_completion",
    created: Math.floor(Date.now() / 1000),
    model,
  };
  function event(data: object | "[DONE]"): void {
    if (response.writableEnded || response.destroyed) return;
    if (!response.headersSent) {
      response.writeHead(200, { "content-type": "text/event-stream" });
    }
    response.write(
      `data: ${data === "[DONE]" ? data : JSON.stringify(data)}\n\n`,
    );
  }
  function strike(sample: Sample): void {
    sample.finish = "abort";
    const error = { message: "EngineCore encountered an issue.", code: 500 };
    if (fault === "error" && !request.stream) throw new Error(error.message);
    if (fault === "error") event({ error });
    if (fault === "reset" || !request.stream) response.destroy();
    else response.end();
  }

  const orders = prompts.flatMap((prompt) =>
    range(request.n).map((choice) => completion.order(prompt, choice)),
  );
  const choices = [];
  const counts = orders.map(() => 0);
  await Promise.all(
    orders.map((order, index) => {
      const tokens: Token[] = [];
      let told = 0;
      return scheduler.generate(
        order,
        gone,
        completion.admits,
        (sample, token) => {
          if (token) tokens.push(token);
          counts[index]++;
          if (fault && index === 0 && (sample.finish || counts[0] > 1)) {
            if (fault !== "abort") return strike(sample);
            [sample.finish, sample.matched] = ["abort", null];
          }
          if (!token) counts[index]--;
          // Like a busy server, it sometimes puts two tokens in a chunk.
          if (!sample.finish && (!request.stream || counts[index] % 3 === 2))
            return;
          const first = tokens.length === sample.ids.length;
          const text = textOf(sample, order, scheduler, completion);
          const fresh = tokens.splice(0);
          const wanted = request.return_token_ids;
          choices[index] = {
            index,
            text: text.slice(told),
            logprobs: logprobsOf(fresh, completion),
            finish_reason: sample.finish,
            token_ids: wanted ? fresh.map(({ id }) => id) : null,
            prompt_token_ids: wanted && first ? order.promptIds : null,
            ...completion.ownFields(sample),
          };
          told = Math.max(told, text.length);
          if (request.stream) event({ ...head, choices: [choices[index]] });
        },
      );
    }),
  );
  const prompt_tokens = prompts.flat().length;
  const usage = {
    prompt_tokens,
    completion_tokens: sum(counts),
    total_tokens: prompt_tokens + sum(counts),
  };
  if (!request.stream) {
    return { ...head, choices, usage, ...completion.replyFields };
  }
  if (request.stream_options?.include_usage) {
    event({ ...head, choices: [], usage });
  }
  event("[DONE]");
  response.end();
}

/** It need not be what the ids decode to. */
function textOf(
  { ids, finish, matched }: Sample,
  { stop }: Order,
  { tokenizer }: Scheduler,
  { request, keepsStop }: Completion,
): string {
  const shown =
    typeof matched === "number" && !keepsStop ? ids.slice(0, -1) : ids;
  const text =
    tokenizer[request.skip_special_tokens ? "decode" : "spell"](shown);
  if (typeof matched === "string") {
    return text.slice(
      0,
      text.indexOf(matched) + (keepsStop ? matched.length : 0),
    );
  }
  if (finish) return text;
  const withheld = Math.max(0, ...stop.map(({ length }) => length - 1));
  const whole = text.replace(/\uFFFD+$/, "");
  return whole.slice(0, Math.max(0, whole.length - withheld));
}

function logprobsOf(tokens: Token[], { request, meaning, spell }: Completion) {
  if (request.logprobs == null) return null;
  const rows = tokens.map(({ distributions }) =>
    distributions[meaning].map((value) => Math.max(Math.fround(value), -9999)),
  );
  return {
    tokens: tokens.map(({ id }) => spell(id)),
    token_logprobs: tokens.map(({ id }, place) => rows[place][id]),
    text_offset: tokens.map(() => -1),
    top_logprobs: rows.map((row, place) => {
      const top = request.logprobs
        ? ranked(row).slice(0, request.logprobs)
        : [];
      return Object.fromEntries(
        [tokens[place].id, ...top].map((id) => [spell(id), row[id]]),
      );
    }),
  };
}
