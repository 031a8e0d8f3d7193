/** How each family of chat templates lists tools, and how its models call them. */

import { at } from "../../arrays.ts";
import { isMapping, nestsDeeperThan } from "../../data/values.ts";
import { InputError } from "../../errors.ts";
import { jsonIn } from "../../json.ts";
import type { Message, Tokenizer } from "../../model/tokenizer.ts";
import { afterThinking } from "../../rewards/answers.ts";
import type { ToolCall, ToolSchema } from "./toolbox.ts";

interface Reply {
  text: string;
  /** With its special tokens, which in some vocabularies the tags are. */
  spelled: string;
  finished: boolean;
}

/** What a template is given. */
export interface Offer {
  messages: Message[];
  tools?: ToolSchema[];
}

/** A call as chat templates take it. */
export interface WrittenCall {
  type: "function";
  function: { name: string; arguments: Record<string, unknown> };
}

export interface ToolFormat {
  /** For a conversation that has these tools. */
  offer(messages: Message[], tools: ToolSchema[]): Offer;
  /** A written reply that makes these calls, in the form that `parse` reads. */
  calls(reply: Message, calls: WrittenCall[]): Message;
  /** A reply's calls, with null for each that cannot be read. */
  parse(reply: Reply): (ToolCall | null)[];
  /** The messages that bring the calls' results. */
  results(texts: string[]): Message[];
}

/** Arguments are validated and sent on by code that recurses. */
const MAX_DEPTH = 100;

const native: Omit<ToolFormat, "parse"> = {
  offer: (messages, tools) => ({ messages, tools }),
  calls: (reply, calls) => ({ ...reply, tool_calls: calls }),
  results: (texts) => texts.map((content) => ({ role: "tool", content })),
};

/** Qwen's too: any number of JSON calls, each in `<tool_call>` tags. */
const hermes: ToolFormat = {
  ...native,
  parse: ({ spelled, finished }) =>
    outsideThinking(spelled)
      .split("<tool_call>")
      .slice(1)
      .flatMap((part) => {
        const end = part.indexOf("</tool_call>");
        if (end >= 0) return [callOf(part.slice(0, end))];
        return finished ? [null] : [];
      }),
};

/** The whole reply is one JSON call. */
const llama: ToolFormat = {
  ...native,
  parse({ text, finished }): (ToolCall | null)[] {
    const json = outsideThinking(text).trim();
    const calls = json.startsWith("{") && /"(parameters|arguments)"/.test(json);
    return finished && calls && json.includes('"name"') ? [callOf(json)] : [];
  },
};

/** Hermes's tags, as plain text, which any template can hold. */
const fallback: ToolFormat = {
  offer(messages, tools): Offer {
    const offer = [
      "You can use these tools:",
      ...tools.map((tool) => JSON.stringify(tool.function)),
      'To use one, write <tool_call>{"name": "NAME", "arguments": {...}}</tool_call> and wait for its result.',
    ].join("\n");
    // No message is added, since some templates refuse a system message.
    const first = at(messages, 0);
    const content = `${offer}\n\n${first.content}`;
    return { messages: messages.with(0, { ...first, content }) };
  },
  calls({ tool_calls: _, ...reply }, calls): Message {
    const tagged = calls.map(
      (call) => `<tool_call>${JSON.stringify(call.function)}</tool_call>`,
    );
    const content = [reply.content, ...tagged].filter(Boolean).join("\n");
    return { ...reply, content };
  },
  parse: hermes.parse,
  results(texts): Message[] {
    const tagged = texts.map((t) => `<tool_response>\n${t}\n</tool_response>`);
    return [{ role: "user", content: tagged.join("\n") }];
  },
};

/** Has the template write a call, and sees which format reads it back. */
export function toolFormatOf(
  tokenizer: Pick<Tokenizer, "renderChat">,
): ToolFormat {
  const name = "probe_tool";
  const schema = { name, description: "", parameters: { type: "object" } };
  const call = { type: "function", function: { name, arguments: { x: 1 } } };
  const messages = [
    { role: "user", content: "?" },
    { role: "assistant", content: "", tool_calls: [call] },
  ];
  let text: string;
  try {
    const tools = [{ type: "function", function: schema }];
    text = tokenizer.renderChat(messages, { tools, generate: false });
  } catch (error) {
    if (error instanceof InputError) return fallback;
    throw error;
  }
  const written = text.replace(/\s/g, "");
  const head = `{"name":"${name}",`;
  if (written.includes(`<tool_call>${head}"arguments":{"x":1}}`)) return hermes;
  return written.includes(`${head}"parameters":{"x":1}}`) ? llama : fallback;
}

/** A call that is only thought about is not made. */
function outsideThinking(text: string): string {
  const rest = afterThinking(text);
  return rest.trimStart().startsWith("<think>") ? "" : rest;
}

function callOf(json: string): ToolCall | null {
  const call = jsonIn(json);
  if (!isMapping(call) || typeof call.name !== "string") return null;
  const given = call.arguments ?? call.parameters ?? {};
  // Models that learned on OpenAI's format quote the arguments.
  const input = typeof given === "string" ? jsonIn(given) : given;
  if (input === undefined || nestsDeeperThan(MAX_DEPTH, input)) return null;
  return { name: call.name, input };
}
