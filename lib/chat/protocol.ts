/** What the API and a job's chat process ask of each other. All of it is JSON. */

import type { Filters } from "../engine/engine.ts";
import type { AdapterShape } from "../model/adapter.ts";
import type { Message } from "../model/tokenizer.ts";

export interface ChatOrder {
  variant: "latest" | "base" | "best";
  messages: Message[];
  /** One choice is drawn for each. */
  seeds: number[];
  temperature: number;
  filters: Partial<Filters>;
  /** Null takes the job's. */
  maxTokens: number | null;
  /** Besides the job's. These are left out of the text, as OpenAI leaves them. */
  stop: string[];
}

export interface Begun {
  promptTokens: number;
  /** Of the weights. Null is the base model. */
  step: number | null;
}

/** What one choice has gained. */
export interface Piece {
  index: number;
  text: string;
  tokens: { text: string; logprob: number }[];
  end: "stop" | "length" | null;
}

export type Question =
  | { type: "open"; run: string; threads?: number }
  | { type: "begin"; chat: string; order: ChatOrder }
  /** Answered with a piece for each choice that is still going. */
  | { type: "next"; chat: string }
  | { type: "end"; chat: string };

/** A chat that cannot be had, through no fault of the process. */
export class ChatRefusal extends Error {
  override name = "ChatRefusal";
  readonly reason: "order" | "no-runtime" | "no-weights" | "busy";
  /** The request's field. */
  readonly field: string;

  constructor(reason: ChatRefusal["reason"], message: string, field = "") {
    super(message);
    this.reason = reason;
    this.field = field;
  }
}

export type Outcome<Result> =
  | { value: Result }
  | { refusal: Pick<ChatRefusal, "reason" | "message" | "field"> };

/** The process's questions about a running job. Null says to use the run folder. */
export type LiveQuestion =
  | { type: "base" }
  /** Answered with a `LiveVersion`. `loaded` names what need not be fetched. */
  | { type: "newest"; loaded: string[] }
  /** Of the adapter last fetched, in base64: whole, it would hold the API's thread. */
  | { type: "layer"; index: number };

export interface LiveVersion {
  name: string;
  step: number;
  /** Absent if it is loaded. Null is the base model. */
  weights?: AdapterShape | { folder: string } | null;
}
