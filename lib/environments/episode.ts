/** Plays one episode: the policy and the environment in turn, until one ends it. */

import type { Sample } from "../engine/engine.ts";
import { CohortError } from "../errors.ts";
import type { Message } from "../model/tokenizer.ts";
import type { EpisodeOrder } from "../transport/messages.ts";
import {
  type ChatTokenizer,
  Conversation,
  type Tokens,
} from "./conversation.ts";
import type { Action, Observation, StepResult } from "./define.ts";
import type { Instance } from "./instance.ts";
import type { ToolFormat } from "./tools/formats.ts";

export interface Player {
  tokenizer: ChatTokenizer;
  format: ToolFormat;
  /** A reply of at most `room` tokens, and its text. */
  reply(
    promptIds: number[],
    room: number,
    turn: number,
  ): Promise<{ sample: Sample; text: string; spelled: string }>;
}

interface Played extends Tokens {
  /** Of the last reply. */
  text: string;
  /** False when a limit on turns or tokens cut the episode off. */
  finished: boolean;
  transcript: Message[];
  /** Sums over the turns, for the rewards that some step gave. */
  rewards: Record<string, number>;
}

const MAX_CALLS = 16;
const UNREADABLE =
  "Error: the call could not be read. Check its JSON and its tags.";
const TOO_MANY = `Error: a reply may make at most ${MAX_CALLS} calls.`;

export async function playEpisode(
  instance: Instance,
  player: Player,
  prompt: Message[],
  { environment: { maxTurns, history }, context }: EpisodeOrder,
): Promise<Played> {
  const { observation: first, tools } = await instance.reset();
  if (first === null && prompt.length === 0) {
    throw new CohortError(
      "its row has no prompt, and reset gave none. Add a prompt column, or return the first observation from reset.",
    );
  }
  const conversation = new Conversation(player.tokenizer, player.format, tools);
  const system = prompt.filter(({ role }) => role === "system");
  const whole = (seen: Observation): Message[] =>
    typeof seen === "string" ? [...system, ...messagesOf(seen)] : seen;
  conversation.start(whole(first ?? prompt));

  const transcript = first === null ? [] : [...messagesOf(first)];
  const rewards: Played["rewards"] = {};
  let text = "";
  let finished = false;
  for (let turn = 1; turn <= maxTurns; turn++) {
    const promptIds = conversation.prompt;
    const room = context - promptIds.length;
    if (room < 1 && turn === 1) throw tooLong(promptIds.length, context);
    if (room < 1) break;

    const reply = await player.reply(promptIds, room, turn);
    text = reply.text;
    conversation.reply(reply.sample, text);
    transcript.push({ role: "assistant", content: text });

    const action = { text, finished: reply.sample.finished, turn };
    const called =
      tools.length > 0 ? await useTools(action, reply.spelled) : null;
    const result = called ?? (await instance.step(action));
    for (const [name, value] of Object.entries(result.rewards ?? {})) {
      rewards[name] = (rewards[name] ?? 0) + value;
    }
    const seen = result.observation ?? [];
    transcript.push(...messagesOf(seen));
    if (result.done) {
      finished = result.finished ?? action.finished;
      break;
    }
    // A tool's result means nothing without its call.
    if (history || called) conversation.observe(messagesOf(seen));
    else conversation.start(whole(seen));
  }
  return { ...conversation.tokens, text, finished, transcript, rewards };

  /** Null if the reply calls none. */
  async function useTools(
    action: Action,
    spelled: string,
  ): Promise<StepResult | null> {
    const calls = player.format.parse({ ...action, spelled });
    if (calls.length === 0) return null;
    if (action.turn === maxTurns) return { done: true, finished: false };
    const results: string[] = [];
    for (const call of calls.slice(0, MAX_CALLS)) {
      results.push(call ? await instance.call(call) : UNREADABLE);
    }
    if (calls.length > MAX_CALLS) results.push(TOO_MANY);
    return { observation: player.format.results(results) };
  }
}

function messagesOf(observation: Observation): Message[] {
  return typeof observation === "string"
    ? [{ role: "user", content: observation }]
    : observation;
}

function tooLong(tokens: number, context: number): CohortError {
  return new CohortError(
    `its first prompt has ${tokens} tokens, which leaves no room for a reply within ${context}. Shorten it, or raise environment.maxTokens.`,
  );
}
