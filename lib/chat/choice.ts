/** One reply as its tokens arrive, and how much of its text is safe to send. */

import { at } from "../arrays.ts";
import type { Sample } from "../engine/engine.ts";
import { type TextStops, upToStop, watchForStop } from "../model/stops.ts";
import type { Tokenizer } from "../model/tokenizer.ts";
import type { Piece } from "./protocol.ts";

interface Ending {
  maxTokens: number;
  /** The job's stops, which stay in the text, as its rewards saw them. */
  kept: TextStops;
  /** The request's, which do not. */
  dropped: string[];
}

export class Choice {
  readonly ids: number[] = [];
  end: Piece["end"] = null;
  readonly #tokenizer: Pick<Tokenizer, "decode" | "spell">;
  readonly #ending: Ending;
  readonly #completesStop: (id: number) => boolean;
  #sent = 0;

  constructor(tokenizer: Pick<Tokenizer, "decode" | "spell">, ending: Ending) {
    this.#tokenizer = tokenizer;
    this.#ending = ending;
    const { kept, dropped } = ending;
    const stops = { ...kept, stop: [...(kept.stop ?? []), ...dropped] };
    this.#completesStop = watchForStop(stops, tokenizer.spell);
  }

  take({ ids, logprobs, finished }: Sample): Omit<Piece, "index"> {
    const tokens: Piece["tokens"] = [];
    for (const [place, id] of ids.entries()) {
      this.ids.push(id);
      const text = this.#tokenizer.spell([id]);
      tokens.push({ text, logprob: at(logprobs, place) });
      if (this.#completesStop(id)) this.end = "stop";
      if (this.end) break;
    }
    if (finished) this.end = "stop";
    if (this.ids.length >= this.#ending.maxTokens) this.end ??= "length";
    const text = this.#settled().slice(this.#sent);
    this.#sent += text.length;
    return { text, tokens, end: this.end };
  }

  /** Without half a character, or what may yet turn out to start a stop. */
  #settled(): string {
    const { kept, dropped } = this.#ending;
    const decoded = upToStop(this.#tokenizer.decode(this.ids), kept);
    const text = this.end ? decoded : decoded.replace(/\uFFFD+$/, "");
    const starts = dropped.map((stop) => {
      const found = text.indexOf(stop);
      if (found >= 0) return found;
      return this.end ? text.length : text.length - overlap(text, stop);
    });
    return text.slice(0, Math.min(text.length, ...starts));
  }
}

/** The length of the longest start of `stop` that `text` ends with. */
function overlap(text: string, stop: string): number {
  let length = Math.min(stop.length, text.length);
  while (!text.endsWith(stop.slice(0, length))) length--;
  return length;
}
