/** `POST /v1/chat/completions`: any OpenAI client can try a job's model as it trains. */

import { join } from "node:path";
import { z } from "zod";
import type { ProblemCode } from "../../../lib/api/problems.ts";
import type { LiveParts } from "../../../lib/chat/live.ts";
import {
  ChatProcesses,
  type ChatSettings,
} from "../../../lib/chat/processes.ts";
import { ChatRefusal } from "../../../lib/chat/protocol.ts";
import { messageOf } from "../../../lib/errors.ts";
import { logName } from "../../../lib/runs/logs.ts";
import type { WeightSource } from "../../../lib/transport/transport.ts";
import type { Api, Context } from "../context.ts";
import { readLastLine } from "../log-pages.ts";
import { Refusal } from "../refusals.ts";
import { withoutPaths } from "../server-paths.ts";
import { TeamQuota } from "../team-quota.ts";
import { CHAT_ROUTE } from "./document.ts";
import { findModel, modelRoutes } from "./models.ts";
import { chunksOf, joined } from "./replies.ts";
import { orderOf, readChatRequest } from "./request.ts";
import { sendStream } from "./stream.ts";

export interface ChatOptions extends ChatSettings {
  /** Without it, a running job answers from its newest checkpoint. */
  weights?: WeightSource;
}

const REASONS: Record<ChatRefusal["reason"], ProblemCode> = {
  order: "invalid-request",
  "no-runtime": "chat-disabled",
  "no-weights": "wrong-state",
  busy: "too-many-chats",
};

const STOPPING = "The API is stopping. Send the chat again.";

const sftSchema = z.object({ step: z.int() });

export function chatRoutes(
  app: Api,
  context: Context,
  options: ChatOptions = { models: 0 },
): void {
  const { store, registry, limits, closing } = context;
  const on = options.models !== 0;
  const processes = new ChatProcesses(options);
  app.addHook("preClose", () => processes.close());
  const chats = new TeamQuota(limits.chatsPerTeam);
  const plain = (text: string): string => withoutPaths(text, registry);

  const liveOf = (job: string): LiveParts => ({
    weights: options.weights,
    training(): ReturnType<LiveParts["training"]> {
      const status = store.get(job)?.status;
      if (status?.state !== "running") return null;
      const sft = join(store.runFolder(job), logName("sft"));
      const sftSteps = readLastLine(sft, sftSchema)?.step ?? 0;
      return { line: { job, epoch: status.epoch }, sftSteps };
    },
    onUnreachable: (error) =>
      app.log.warn(
        { job, cause: messageOf(error) },
        "The learner gave no weights, so a chat uses the saved ones",
      ),
  });

  modelRoutes(app, context, on);
  app.post("/v1/chat/completions", CHAT_ROUTE, async (request, reply) => {
    if (!on) {
      throw new Refusal(
        "chat-disabled",
        "Chat is switched off on this API. The operator can switch it on with --chat-models.",
      );
    }
    const { team } = request;
    const body = readChatRequest(request);
    const { stored, variant } = findModel(store, team, body.model);
    request.log = request.log.child({ job: stored.id });
    if (chats.isSpent(team)) {
      throw new Refusal(
        "too-many-chats",
        `A team may have ${limits.chatsPerTeam} chats at once. Let one end first.`,
      );
    }
    // Loading a model, or a long reply, may be silent for longer than a client may.
    request.raw.socket.setTimeout?.(0);
    const giveBack = chats.take(team);
    try {
      const run = store.runFolder(stored.id);
      const chat = await processes
        .begin(run, liveOf(stored.id), orderOf(body, variant))
        .catch((error) => {
          if (!(error instanceof ChatRefusal)) throw error;
          const message = plain(error.message);
          const errors = [{ path: error.field, message }];
          throw new Refusal(REASONS[error.reason], message, { errors });
        });
      function going(): boolean {
        // Half a reply must not pass for a whole one.
        if (closing.aborted) throw new Refusal("unavailable", STOPPING);
        return !reply.raw.destroyed;
      }
      const chunks = chunksOf(chat, body, going);
      const withUsage = body.stream_options?.include_usage ?? false;
      if (!body.stream) return await joined(chunks).finally(chat.end);
      await sendStream(reply, chunks, withUsage, plain).finally(chat.end);
      return reply;
    } finally {
      giveBack();
    }
  });
}
