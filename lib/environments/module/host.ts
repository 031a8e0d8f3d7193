/** The program that runs one user's environment, and holds its episodes' state. */

import { isMapping } from "../../data/values.ts";
import { CohortError } from "../../errors.ts";
import { importPlugin } from "../../plugins/import.ts";
import { askParent, serve } from "../../plugins/serve.ts";
import type { Program } from "../../sandbox/program.ts";
import type { Action, Environment } from "../define.ts";
import { type Instance, instantiate, type Setting } from "../instance.ts";
import { Toolbox, type ToolCall } from "../tools/toolbox.ts";

export type Move =
  | { type: "reset"; setting: Setting }
  | { type: "step"; action: Action }
  | { type: "call"; call: ToolCall }
  | { type: "close" };

export type Question =
  { type: "load"; path: string } | (Move & { episode: number });

/** What the parent is asked. */
export interface RunQuestion {
  episode: number;
  program: Program;
}

let path = "";
let environment: Environment;
const instances = new Map<number, Instance & { over: AbortController }>();

serve(resultOf, () => path);

async function resultOf(question: Question): Promise<unknown> {
  if (question.type === "load") {
    path = question.path;
    environment = asEnvironment(await importPlugin(path));
    // A faulty tool then stops the job before its first step.
    new Toolbox(environment.tools ?? []);
    return environment.rewards ?? [];
  }
  const { episode } = question;
  if (question.type === "reset") {
    const over = new AbortController();
    const made = instantiate(environment, question.setting, {
      run: (program) => askParent({ episode, program } satisfies RunQuestion),
      signal: over.signal,
    });
    instances.set(episode, { ...made, over });
    return made.reset();
  }
  const instance = instances.get(episode);
  if (question.type === "step") return instance?.step(question.action);
  if (question.type === "call") return instance?.call(question.call);
  instances.delete(episode);
  instance?.over.abort();
  await instance?.close();
  return null;
}

function asEnvironment(value: unknown): Environment {
  const { create, tools, rewards = [] } = isMapping(value) ? value : {};
  if (typeof create !== "function" && !Array.isArray(tools)) {
    throw new CohortError(
      "its default export must have `create`, `tools` or both: export default defineEnvironment({ create: () => ({ reset, step }) })",
    );
  }
  if (!Array.isArray(tools ?? [])) {
    throw new CohortError("its `tools` must be a list.");
  }
  if (!Array.isArray(rewards) || rewards.some((r) => typeof r !== "string")) {
    throw new CohortError("its `rewards` must be a list of names.");
  }
  return value as Environment;
}
