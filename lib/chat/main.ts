/**
 * One job's chat process. Tokenising, rendering the template and reading weights
 * all hold a thread, so they happen here and not in the API.
 */

import { askParent, serve } from "../plugins/serve.ts";
import { Completion } from "./completion.ts";
import { type JobModel, openJobModel } from "./job-model.ts";
import { Policies, type Policy } from "./policies.ts";
import {
  type Begun,
  type ChatOrder,
  ChatRefusal,
  type Outcome,
  type Question,
} from "./protocol.ts";

let model: JobModel;
let policies: Policies;
const chats = new Map<string, { completion: Completion; policy: Policy }>();

async function begin(chat: string, order: ChatOrder): Promise<Begun> {
  const completion = new Completion(model, order);
  const policy = await policies.acquire(order.variant);
  chats.set(chat, { completion, policy });
  return { promptTokens: completion.promptIds.length, step: policy.step };
}

async function answer(question: Question): Promise<unknown> {
  if (question.type === "open") {
    model = await openJobModel(question, () => askParent({ type: "base" }));
    policies = new Policies(model, askParent);
    return null;
  }
  if (question.type === "begin") return begin(question.chat, question.order);
  const chat = chats.get(question.chat);
  if (!chat) return [];
  const { completion, policy } = chat;
  if (question.type === "next") return completion.next(policy.name);
  chats.delete(question.chat);
  await completion.release(policy.name);
  policies.release(policy);
  return null;
}

serve(async (question: Question): Promise<Outcome<unknown>> => {
  try {
    return { value: await answer(question) };
  } catch (error) {
    if (!(error instanceof ChatRefusal)) throw error;
    const { reason, message, field } = error;
    return { refusal: { reason, message, field } };
  }
});
