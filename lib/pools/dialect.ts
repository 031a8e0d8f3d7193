/** What differs between inference servers. Everything else in a pool is shared. */

import type { Filters } from "../engine/requests.ts";
import type { Connection } from "./connection.ts";

/** Weights on a server. A name stands for one set of weights, for good. */
export type Served =
  { type: "base" } | { type: "adapter" | "weights"; name: string };

export const BASE: Served = { type: "base" };

/** One reply to sample. Every setting is given, so none is the server's choice. */
export interface Draw extends Filters {
  promptIds: number[];
  /** Of 31 bits, which every server takes. */
  seed: number;
  /** 0 is greedy. */
  temperature: number;
  maxTokens: number;
  stopIds: number[];
}

export interface Token {
  id: number;
  logprob: number;
}

/** What the check before step 1 may find lacking. */
export type Need =
  | "model"
  | "tokenizer"
  | "context"
  | "ids"
  | "logprobs"
  /** Log-probs after the temperature, and before any filter. */
  | "meaning"
  | "adapters"
  | "weights";

/** What validation and the check need to know of a kind of server. */
export interface Traits {
  /** As its makers write it. */
  name: string;
  /** The least and the most that it takes. A job outside them is refused. */
  ranges: Record<"temperature" | "repetitionPenalty", [number, number]>;
  /** Whether a repetition penalty is in its log-probs, whatever else they mean. */
  penalisedLogprobs: boolean;
  /** Whether a request with no filter gets them after the temperature regardless. */
  temperedIfUnfiltered?: boolean;
  /** What to set on the server, as a sentence. */
  advice: Record<Need, string>;
}

export interface Dialect extends Traits {
  /**
   * Streams one reply. The caller decides where it ends, and may stop reading.
   * It throws a `ServerError` that is `missing` if the server lacks the adapter.
   */
  stream(
    server: Connection,
    served: Served,
    draw: Draw,
    signal: AbortSignal,
  ): AsyncIterable<Token>;
  /** Adds no special tokens. */
  tokenize(server: Connection, text: string): Promise<number[]>;
  /** The most tokens of prompt plus reply. */
  context(server: Connection): Promise<number>;
  /** What `loadWeights` last gave it. A restart clears it. */
  label?(server: Connection): Promise<string | null>;
}

/** Of a server that someone else runs, and that reads weights from a folder. */
export interface RemoteDialect extends Dialect {
  adapters(server: Connection): Promise<string[]>;
  loadAdapter(server: Connection, name: string, path: string): Promise<void>;
  unloadAdapter(server: Connection, name: string): Promise<void>;
  label(server: Connection): Promise<string | null>;
  /**
   * Replaces all weights. No reply ends between their change and the label's. After
   * any wait it calls `fence`, which throws if it may no longer change them.
   */
  loadWeights(
    server: Connection,
    label: string,
    path: string,
    fence?: () => void,
  ): Promise<void>;
  /** Whether a `loadWeights` that was cut short has left it holding requests. */
  paused?(server: Connection): Promise<boolean>;
}
