/** One reply while it is sampled: how its next token is drawn, and when it ends. */

import { hasTextStops, watchForStop } from "../model/stops.ts";
import { randomStream } from "../random.ts";
import type { Draw, DrawnToken } from "./draws.ts";
import type { Sample, SampleRequest } from "./requests.ts";

export class Reply {
  readonly request: SampleRequest;
  readonly #sample: Sample = { ids: [], logprobs: [], finished: false };
  readonly #random: () => number;
  readonly #stopsText: ((id: number) => boolean) | undefined;
  readonly #done: (sample: Sample) => void;
  #seen: Set<number> | undefined;

  constructor(
    request: SampleRequest,
    seed: number,
    spell: (ids: number[]) => string,
    done: (sample: Sample) => void,
  ) {
    this.request = request;
    this.#random = randomStream(seed);
    if (hasTextStops(request)) this.#stopsText = watchForStop(request, spell);
    this.#done = done;
  }

  /** Slots of the cache that it may yet need. Its last token is never fed back. */
  get remaining(): number {
    return this.request.maxTokens - 1 - this.#sample.ids.length;
  }

  get ended(): boolean {
    return this.#sample.finished || this.remaining < 0;
  }

  nextDraw(row: number): Draw {
    const { repetitionPenalty = 1, promptIds } = this.request;
    if (repetitionPenalty !== 1) this.#seen ??= new Set(promptIds);
    const uniform = this.#random();
    return { row, uniform, settings: this.request, seen: this.#seen };
  }

  take({ id, logprob }: DrawnToken): void {
    const sample = this.#sample;
    sample.ids.push(id);
    sample.logprobs.push(logprob);
    this.#seen?.add(id);
    sample.finished =
      this.request.stopIds.includes(id) || this.#stopsText?.(id) === true;
    if (this.ended) this.#done(sample);
  }
}
