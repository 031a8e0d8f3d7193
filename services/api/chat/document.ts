/** The chat route in the OpenAPI document. */

import type { FastifyContextConfig } from "fastify";
import { z } from "zod";
import {
  chatChunkSchema,
  chatCompletionSchema,
  chatRequestSchema,
  modelListSchema,
  modelSchema,
  openAiErrorSchema,
} from "../../../lib/api/chat.ts";

export const CHAT_TAGS = ["Chat"];

export const CHAT_COMPONENTS: Record<string, z.ZodType> = {
  ChatCompletion: chatCompletionSchema,
  ChatChunk: chatChunkSchema,
  Model: modelSchema,
  ModelList: modelListSchema,
  OpenAiError: openAiErrorSchema,
};

const { $schema, ...body } = z.toJSONSchema(chatRequestSchema, { io: "input" });
const example = {
  model: "job-0123456789abcdef0123",
  messages: [{ role: "user", content: "What is 17 + 26?" }],
};
const frame = { type: "object", properties: { data: { type: "string" } } };

const config: FastifyContextConfig = {
  openAi: true,
  problems: [
    "chat-disabled",
    "job-not-found",
    "job-damaged",
    "wrong-state",
    "too-many-chats",
  ],
  documented: {
    body: {
      description:
        "As OpenAI's, with `top_k`, `min_p` and `repetition_penalty`.",
      content: {
        "application/json": { schema: { ...body, examples: [example] } },
      },
    },
    response: {
      200: {
        description:
          "The reply. With `stream`, the data of each event is a `ChatChunk`, and that of the last is `[DONE]` or an `OpenAiError`.",
        content: {
          "application/json": {
            schema: { $ref: "#/components/schemas/ChatCompletion" },
          },
          "text/event-stream": { schema: frame },
        },
      },
    },
  },
};

export const CHAT_ROUTE = {
  schema: {
    operationId: "createChatCompletion",
    tags: CHAT_TAGS,
    summary: "Chat with a job's model, as with OpenAI's",
  },
  config,
};
