/** Answers a chat process's questions from the weights that the job's learner offers. */

import { abortable } from "../abortable.ts";
import { at } from "../arrays.ts";
import { fromFloat32 } from "../model/floats.ts";
import { type Line, policyName } from "../transport/messages.ts";
import type { WeightSource } from "../transport/transport.ts";
import { WithdrawnError } from "../transport/weights.ts";
import type { LiveQuestion, LiveVersion } from "./protocol.ts";

export interface Training {
  line: Line;
  /** A version counts these too, and a step does not. */
  sftSteps: number;
}

export interface LiveParts {
  weights?: WeightSource;
  /** Null while no learner has the job. */
  training(): Training | null;
  onUnreachable(error: unknown): void;
}

/** A learner that has not answered by then is passed over for its checkpoint. */
const PATIENCE_MS = 10_000;

export function liveAnswers({
  weights,
  training,
  onUnreachable,
}: LiveParts): (question: LiveQuestion) => Promise<unknown> {
  let layers: Float32Array[] = [];

  async function answer(
    source: WeightSource,
    now: Training,
    question: Exclude<LiveQuestion, { type: "layer" }>,
  ): Promise<LiveVersion | string | null> {
    const policy = await abortable(
      source.newest({ ...now.line, version: 0 }),
      AbortSignal.timeout(PATIENCE_MS),
    );
    if (question.type === "base") return source.base(now.line);
    const name = policyName(policy);
    const version = { name, step: Math.max(0, policy.version - now.sftSteps) };
    if (question.loaded.includes(name)) return version;
    try {
      const fetched = await source.fetch(policy);
      // Those are inside the learner's own engine.
      if (fetched && "held" in fetched) return null;
      if (!fetched || "folder" in fetched) {
        return { ...version, weights: fetched };
      }
      const { rank, alpha, targets } = fetched;
      layers = fetched.layers;
      return { ...version, weights: { rank, alpha, targets } };
    } catch (error) {
      if (error instanceof WithdrawnError) return answer(source, now, question);
      throw error;
    }
  }

  return async (question) => {
    if (question.type === "layer") {
      const { bytes } = fromFloat32(at(layers, question.index));
      if (question.index === layers.length - 1) layers = [];
      return Buffer.from(bytes).toString("base64");
    }
    const now = training();
    if (!weights || !now) return null;
    return answer(weights, now, question).catch((error) => {
      onUnreachable(error);
      return null;
    });
  };
}
