/**
 * The check that a server passes before it is given a job's weights. It trusts no
 * name or version number: the learner's engine scores what the server samples.
 */

import { isDeepStrictEqual } from "node:util";
import { at } from "../arrays.ts";
import type { Sample, SampleRequest } from "../engine/engine.ts";
import { InputError } from "../errors.ts";
import type { Job } from "../job/schema.ts";
import type { Adapter, AdapterShape } from "../model/adapter.ts";
import type { Architecture } from "../model/architecture.ts";
import type { Tokenizer } from "../model/tokenizer.ts";
import { isDenial, isTrouble } from "./connection.ts";
import type { Need, Traits } from "./dialect.ts";
import {
  isPlain,
  type Kinship,
  kinshipOf,
  MEANINGS,
  type Meaning,
  usesOfLogprobs,
} from "./meaning.ts";
import {
  checkRequests,
  type Exchange,
  gap,
  logprobsOf,
  type Scorer,
} from "./scorer.ts";
import { clearAdapter, TRIAL_TEMPERATURE } from "./trial.ts";

/** A server that has the base model and nothing else. */
export interface Subject {
  label: string;
  /** Absent from a server that knows only ids. */
  tokenize?(text: string): Promise<number[]>;
  context(): Promise<number>;
  sample(requests: SampleRequest[]): Promise<Sample[][]>;
  /** With this adapter or (null) with the weights of `writeTrialModel`. */
  sampleTrial(
    adapter: Adapter | null,
    requests: SampleRequest[],
  ): Promise<Sample[][]>;
}

interface CheckParts {
  job: Job;
  pool: { dialect: Traits; tolerance: number };
  architecture: Architecture;
  tokenizer: Tokenizer;
  scorer: Scorer;
  /** The job's. Null trains all weights. */
  shape: AdapterShape | null;
  /** What of the job does not fit in so many tokens, or null. */
  overflow(context: number): Promise<string | null>;
}

const TEXT =
  "Cohort's 12345 tokens:\n\tnaïve café, 3.14 × 2²  → 日本語 🙂 <b>x_y</b>\r\n";

export class Check {
  readonly #parts: CheckParts;
  #adapter: Promise<Adapter> | undefined;
  /** Of the servers that have passed, which must all agree. */
  kinship: Kinship | undefined;

  constructor(parts: CheckParts) {
    this.#parts = parts;
  }

  /** An `InputError` names what to set. A `ServerError` means that it is away. */
  async examine(subject: Subject): Promise<void> {
    await this.#tokenizer(subject);
    await this.#context(subject);
    const exchanges = await this.#baseModel(subject);
    const kinship = await this.#logprobs(subject);
    await this.#trial(subject, exchanges);
    this.kinship ??= kinship;
    if (this.kinship === kinship) return;
    const fault = "gives log-probs that do not mean what another server's do.";
    throw this.#failure(subject, "meaning", fault);
  }

  async #tokenizer(subject: Subject): Promise<void> {
    const { tokenizer, job } = this.#parts;
    const { tokenize } = subject;
    if (!tokenize) return;
    const text = TEXT + tokenizer.controlTokens.slice(0, 8).join("");
    const ids = await this.#asking(
      subject,
      "tokenizer",
      "cannot tokenise",
      () => tokenize(text),
    );
    if (isDeepStrictEqual(ids, tokenizer.encode(text))) return;
    const fault = `does not have the tokenizer of ${job.model.name}. ${this.#parts.pool.dialect.advice.model}`;
    throw this.#failure(subject, "tokenizer", fault);
  }

  async #context(subject: Subject): Promise<void> {
    const context = await this.#asking(subject, "model", "names no model", () =>
      subject.context(),
    );
    const overflow = await this.#parts.overflow(context);
    if (overflow === null) return;
    const fault = `takes ${context} tokens, too few for ${overflow}.`;
    const remedy = `Or set model.context: ${context}.`;
    throw this.#failure(subject, "context", fault, remedy);
  }

  async #baseModel(subject: Subject): Promise<Exchange[]> {
    const { scorer, pool, job, architecture } = this.#parts;
    const exchanges = await this.#asking(
      subject,
      "ids",
      "does not give token ids with their log-probs",
      () => this.#exchange(subject.sample),
    );
    const given = logprobsOf(exchanges);
    if (given.some((value) => value > 1e-3)) {
      const fault = "gives logits where log-probs were asked for.";
      throw this.#failure(subject, "logprobs", fault);
    }
    const known = exchanges.every(({ ids }) =>
      ids.every((id) => id < architecture.vocab),
    );
    const distance = known
      ? gap(given, await scorer.base(exchanges, 1))
      : Infinity;
    if (distance <= pool.tolerance) return exchanges;
    const evidence = Number.isFinite(distance)
      ? `its log-probs are ${nats(distance)} from the learner's, and the pool's tolerance is ${pool.tolerance}`
      : "it samples other tokens";
    if (job.model.quantize !== null && Number.isFinite(distance)) {
      throw new InputError(
        `${pool.dialect.name}, as ${subject.label}, does not have the base that model.quantize makes: ${evidence}. Leave model.quantize out, or have the pool's tolerance raised and set correction.when: always.`,
      );
    }
    const fault = `does not serve ${job.model.name}: ${evidence}.`;
    throw this.#failure(subject, "model", fault);
  }

  async #logprobs(subject: Subject): Promise<Kinship> {
    const { job, pool } = this.#parts;
    if (isPlain(job)) return "same";
    const meaning = await this.#meaning(subject);
    const kinship = kinshipOf(meaning, job, pool.dialect);
    const remedies = usesOfLogprobs(job);
    if (kinship === "same" || remedies.length === 0) return kinship;
    const penalised = kinship === "other" && meaning !== "filtered";
    const fault = `gives log-probs from ${penalised ? "after the repetition penalty" : MEANINGS[meaning]}, which would bias this job's ratios.`;
    const remedy = `Or set ${remedies.join(" and ")}.`;
    throw this.#failure(subject, "meaning", fault, remedy);
  }

  /** A filter that leaves one token, at a temperature, tells the three apart. */
  async #meaning(subject: Subject): Promise<Meaning> {
    const { scorer } = this.#parts;
    // Not by `topK: 1`, which SGLang takes for greedy, and then ignores the temperature.
    const settings = { temperature: 2, topP: 1e-5 };
    const exchanges = await this.#asking(subject, "ids", "cannot sample", () =>
      this.#exchange(subject.sample, settings),
    );
    const given = logprobsOf(exchanges);
    const candidates: [Meaning, (number | null)[]][] = [
      ["raw", await scorer.base(exchanges, 1)],
      ["tempered", await scorer.base(exchanges, settings.temperature)],
      ["filtered", given.map(() => 0)],
    ];
    candidates.sort(([, a], [, b]) => gap(given, a) - gap(given, b));
    return at(candidates, 0)[0];
  }

  async #trial(subject: Subject, earlier: Exchange[]): Promise<void> {
    const { scorer, architecture, shape } = this.#parts;
    if (shape)
      this.#adapter ??= clearAdapter(scorer, architecture, shape, earlier);
    const adapter = (await this.#adapter) ?? null;
    const [need, what] = adapter
      ? (["adapters", "a test adapter"] as const)
      : (["weights", "test weights"] as const);
    const exchanges = await this.#asking(
      subject,
      need,
      `cannot load ${what}`,
      () => this.#exchange((asked) => subject.sampleTrial(adapter, asked)),
    );
    const given = logprobsOf(exchanges);
    const expected = await (adapter
      ? scorer.adapted(adapter, exchanges)
      : scorer.base(exchanges, TRIAL_TEMPERATURE));
    const error = gap(given, expected);
    const moved = gap(given, await scorer.base(exchanges, 1));
    if (error < moved / 3) return;
    const fault = `loads ${what}, but does not apply it as the learner does: its log-probs are ${nats(error)} from the right ones, and ${nats(moved)} from the base model's.`;
    throw this.#failure(subject, need, fault);
  }

  async #exchange(
    sample: Subject["sample"],
    settings?: Partial<SampleRequest>,
  ): Promise<Exchange[]> {
    const requests = checkRequests(this.#parts.tokenizer, settings);
    const samples = await sample(requests);
    return requests.map(({ promptIds }, index) => ({
      promptIds,
      ...at(at(samples, index), 0),
    }));
  }

  async #asking<T>(
    subject: Subject,
    need: Need,
    fault: string,
    ask: () => Promise<T>,
  ): Promise<T> {
    try {
      return await ask();
    } catch (error) {
      if (!isTrouble(error, "refusal", "fault", "missing")) throw error;
      if (isDenial(error)) throw error;
      throw this.#failure(subject, need, `${fault} (${error.message}).`);
    }
  }

  #failure(
    { label }: Subject,
    need: Need,
    fault: string,
    remedy = "",
  ): InputError {
    const { name, advice } = this.#parts.pool.dialect;
    return new InputError(
      `${name}, as ${label}, ${fault} ${advice[need]} ${remedy}`.trim(),
    );
  }
}

function nats(distance: number): string {
  return `${distance.toFixed(3)} nats a token`;
}
