/**
 * One episode of an environment, behind calls whose arguments and results are all
 * JSON, so that it may be in this process or another. What it returns is checked.
 */

import { z } from "zod";
import { CohortError } from "../errors.ts";
import type { Message } from "../model/tokenizer.ts";
import { randomStream } from "../random.ts";
import type {
  Action,
  Environment,
  Episode,
  EpisodeContext,
  Observation,
  StepResult,
} from "./define.ts";
import { Toolbox, type ToolCall, type ToolSchema } from "./tools/toolbox.ts";

/** The part of a context that cannot be sent to another process. */
export type Means = Pick<EpisodeContext, "run" | "signal">;

export type Setting = Omit<EpisodeContext, "random" | keyof Means>;

export interface Opening {
  /** Null keeps the row's prompt. */
  observation: Observation | null;
  tools: ToolSchema[];
}

export interface Instance {
  reset(): Promise<Opening>;
  step(action: Action): Promise<StepResult>;
  call(call: ToolCall): Promise<string>;
  /** Never rejects. */
  close(): Promise<void>;
}

/** A loaded environment, which serves many episodes at once. */
export interface OpenEnvironment {
  rewards: string[];
  instantiate(setting: Setting, means: Means): Instance;
  close(): Promise<void>;
}

/** Far more than any context holds, and little enough to tokenise at once. */
const MAX_CHARACTERS = 1_000_000;

const content = z.string().max(MAX_CHARACTERS);
const message: z.ZodType<Message> = z.object({ role: z.string(), content });
const observation = z.union([content, z.array(message).min(1).max(1000)], {
  error: "expected text, or a list of { role, content }",
});
const stepResult = z
  .strictObject({
    observation: observation.optional(),
    rewards: z.record(z.string(), z.number()).optional(),
    done: z.boolean().optional(),
    finished: z.boolean().optional(),
  })
  .refine(
    (result) => result.done || result.observation !== undefined,
    "expected an observation, or done: true",
  );

const ONE_ANSWER: Episode = {
  reset: () => undefined,
  step: () => ({ done: true }),
};

export function instantiate(
  environment: Environment,
  setting: Setting,
  means: Means,
): Instance {
  // A copy, so that no episode can change another's row.
  const context = {
    ...structuredClone(setting),
    random: randomStream(setting.seed),
    ...means,
  };
  let episode = ONE_ANSWER;
  let toolbox = new Toolbox([]);
  return {
    async reset(): Promise<Opening> {
      if (environment.create) episode = await environment.create(context);
      if (!isEpisode(episode)) {
        throw new CohortError("create must return { reset, step }.");
      }
      const tools = [environment, episode].flatMap(({ tools }) => tools ?? []);
      toolbox = new Toolbox(tools);
      const first = (await episode.reset()) ?? null;
      return {
        observation: checked("reset", observation.nullable(), first),
        tools: toolbox.schemas,
      };
    },
    async step(action): Promise<StepResult> {
      const result = checked("step", stepResult, await episode.step(action));
      const names = environment.rewards ?? [];
      for (const name of Object.keys(result.rewards ?? {})) {
        if (names.includes(name)) continue;
        throw new CohortError(
          `step gave a reward named "${name}". Add it to the environment's list of rewards.`,
        );
      }
      return result;
    },
    call: async (call) =>
      checked(call.name, content, await toolbox.call(call, context)),
    async close(): Promise<void> {
      try {
        await episode.close?.();
      } catch (error) {
        console.error("An episode's close failed:", error);
      }
    },
  };
}

function isEpisode(value: Episode | undefined): boolean {
  return typeof value?.reset === "function" && typeof value.step === "function";
}

function checked<T>(source: string, schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) =>
    path.length > 0 ? `${path.join(".")}: ${message}` : message,
  );
  throw new CohortError(`${source} returned a wrong value (${faults[0]}).`);
}
