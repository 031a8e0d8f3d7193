/** A conversation with a job's policy, over `/v1/chat/completions`. */

import { useEffect, useRef, useState } from "preact/hooks";
import { Failure } from "../api/requests.ts";
import { stream } from "../api/streams.ts";

export interface Turn {
  role: "user" | "assistant";
  content: string;
  /** Which weights answered, such as `step-12`. */
  weights?: string;
  cutOff?: boolean;
}

export interface ChatSettings {
  model: string;
  system: string;
  temperature?: number;
  /** Left out, the API takes what fits. */
  maxTokens?: number;
}

interface Chunk {
  error?: { message: string };
  system_fingerprint?: string;
  choices?: { delta: { content?: string }; finish_reason: string | null }[];
}

interface Conversation {
  turns: Turn[];
  /** If this rejects, the turns are as they were. */
  answer(turns: Turn[], settings: ChatSettings): Promise<void>;
  stop(): void;
  clear(): void;
}

/** By job, so that a look at another tab loses nothing. */
const kept = new Map<string, Turn[]>();

export function useConversation(id: string): Conversation {
  const [turns, setTurns] = useState(kept.get(id) ?? []);
  const answering = useRef<AbortController>(null);
  const stop = (): void => answering.current?.abort();
  useEffect(() => stop, []);
  function show(now: Turn[]): void {
    kept.set(id, now);
    setTurns(now);
  }

  async function answer(asked: Turn[], settings: ChatSettings): Promise<void> {
    answering.current = new AbortController();
    const { signal } = answering.current;
    const reply: Turn = { role: "assistant", content: "" };
    show([...asked, reply]);
    try {
      for await (const chunk of chunksOf(asked, settings, signal)) {
        if (signal.aborted) return;
        const [choice] = chunk.choices ?? [];
        reply.content += choice?.delta.content ?? "";
        reply.weights ??= chunk.system_fingerprint;
        reply.cutOff ||= choice?.finish_reason === "length";
        show([...asked, reply]);
      }
    } catch (error) {
      if (signal.aborted) return;
      show(turns);
      throw error;
    }
  }

  function clear(): void {
    stop();
    show([]);
  }
  return { turns, answer, stop, clear };
}

async function* chunksOf(
  turns: Turn[],
  { model, system, temperature, maxTokens }: ChatSettings,
  signal: AbortSignal,
): AsyncGenerator<Chunk> {
  const messages = [
    ...(system ? [{ role: "system", content: system }] : []),
    ...turns.map(({ role, content }) => ({ role, content })),
  ];
  const request = { model, messages, temperature, max_tokens: maxTokens };
  const events = stream("chat/completions", {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ ...request, stream: true }),
    signal,
  });
  for await (const { data } of events) {
    if (data === "[DONE]") return;
    const chunk: Chunk = JSON.parse(data);
    if (chunk.error) throw new Failure(chunk.error.message, 500);
    yield chunk;
  }
  throw new Failure("The connection closed before the reply was whole.");
}
