/** What a user's environment module is given, and what it exports as its default. */

import type { Message } from "../model/tokenizer.ts";
import type { Program, ProgramResult } from "../sandbox/program.ts";

/** Text is one user message. A prompt made of it keeps the row's system message. */
export type Observation = string | Message[];

/** What one episode starts from. */
export interface EpisodeContext {
  /** The text of the prompt's last user message. */
  prompt: string;
  /** The whole prompt. */
  messages: Message[];
  gold: string | null;
  /** Every column of the data's row. */
  row: Record<string, unknown>;
  /** The job's `environment.options`. */
  options: Record<string, unknown>;
  /** A group's episodes share it, so that they are compared on one problem. */
  seed: number;
  /** Uniform draws from [0, 1), from `seed`. */
  random(): number;
  /** The episode's place in its group, from 0. */
  index: number;
  /** Aborts once work for the episode is of no more use. */
  signal: AbortSignal;
  /** Runs a program in the sandbox. */
  run(program: Program): Promise<ProgramResult>;
}

/** One reply of the policy. */
export interface Action {
  text: string;
  /** False when the token cap cut the reply off. */
  finished: boolean;
  /** From 1. */
  turn: number;
}

export interface StepResult {
  /** What the policy sees next. It is needed unless the episode is done. */
  observation?: Observation;
  /** Added to the episode's rewards of these names. */
  rewards?: Record<string, number>;
  done?: boolean;
  /** With `done`: whether the episode counts as whole. The default is the action's. */
  finished?: boolean;
}

export interface Tool {
  name: string;
  description: string;
  /** The JSON Schema of the arguments, which are checked against it. */
  parameters: Record<string, unknown>;
  /** Gives what the policy is shown. To throw is to fail the episode. */
  call(input: Record<string, unknown>, context: EpisodeContext): unknown;
}

export interface Episode {
  /** Gives what the policy sees first, or nothing for the row's prompt. */
  reset(): Observation | undefined | Promise<Observation | undefined>;
  /** Takes each reply that calls no tool. */
  step(action: Action): StepResult | Promise<StepResult>;
  /** Tools that share this episode's state. */
  tools?: Tool[];
  /** Called once the episode is over, whatever ended it. */
  close?(): void | Promise<void>;
}

export interface Environment {
  /** The names of its rewards. Each starts an episode at 0. */
  rewards?: string[];
  tools?: Tool[];
  /** Without it, the first reply that calls no tool ends the episode. */
  create?(context: EpisodeContext): Episode | Promise<Episode>;
}

/** Gives an environment its types. It returns its argument, so it may be left out. */
export function defineEnvironment(environment: Environment): Environment {
  return environment;
}
