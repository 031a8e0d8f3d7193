/** How each type of reward is run. `lib/job/sections/` has its options. */

import { RECIPE_REWARDS } from "../../recipes/rewards.ts";
import { show } from "../data/values.ts";
import { InputError, messageOf } from "../errors.ts";
import type { RewardSettings } from "../job/schema.ts";
import type { SettingsOf } from "../job/sections/rewards.ts";
import { nodeHost } from "../plugins/host-process.ts";
import { locateServer } from "../servers/registry.ts";
import { choice } from "./built-in/choice.ts";
import { exact } from "./built-in/exact.ts";
import { format } from "./built-in/format.ts";
import { length } from "./built-in/length.ts";
import { code } from "./code/code.ts";
import type { Reward, RewardInput, Verdict } from "./define.ts";
import type { Outcome } from "./grading.ts";
import { moduleCommand, pythonCommand } from "./hosts/commands.ts";
import type { Hosted, Progress } from "./hosts/reward-process.ts";
import { number } from "./number.ts";
import { failed, outcomeOf, outcomesOf } from "./outcome.ts";
import { askEndpoint } from "./remote/endpoint.ts";
import { askJudge } from "./remote/judge.ts";
import type { Resources } from "./resources.ts";

export interface Call {
  resources: Resources;
  progress: Progress;
  signal: AbortSignal | undefined;
}

interface RewardType<Settings> {
  /** Throws an `InputError` if it could score nothing here. */
  check?(reward: Settings, resources: Resources): unknown;
  /** For one group. If it throws, it has failed for every reply. */
  score(
    inputs: RewardInput[],
    reward: Settings,
    call: Call,
  ): Promise<Outcome[]>;
}

const TYPES: { [T in RewardSettings["type"]]: RewardType<SettingsOf<T>> } = {
  number: eachReply(number),
  exact: eachReply(exact),
  choice: eachReply(choice),
  format: eachReply(format),
  length: eachReply(length),
  environment: eachReply(ofEpisode),

  math: hosted(builtInCommand),
  regex: hosted(builtInCommand),
  json: hosted(builtInCommand),
  module: hosted(({ path }) => moduleCommand(path)),
  python: hosted(({ path }) => pythonCommand(path)),

  recipe: {
    check: ofRecipe,
    score: async (inputs, reward) => outcomesOf(await ofRecipe(reward), inputs),
  },
  code: {
    check: ({ language }, { sandbox }) => sandbox.check(language),
    ...eachReply((input, reward, { resources, signal }) =>
      code(input, reward, (program) => resources.sandbox.run(program, signal)),
    ),
  },
  http: {
    check: ({ server }, { servers }) => locateServer(server, servers),
    score(inputs, reward, { resources, signal }) {
      const server = locateServer(reward.server, resources.servers);
      return resources
        .slots(server.url, reward.concurrency)
        .use(() =>
          askEndpoint(inputs, reward, server, [signal, resources.closed]),
        );
    },
  },
  judge: {
    check: ({ server }, { servers }) => locateServer(server, servers),
    ...eachReply((input, reward, { resources, signal }) => {
      const server = locateServer(reward.server, resources.servers);
      return resources
        .slots(server.url, reward.concurrency)
        .use(() => askJudge(input, reward, server, [signal, resources.closed]));
    }),
  },
};

export function typeOf(reward: RewardSettings): RewardType<RewardSettings> {
  return TYPES[reward.type];
}

/** In this process, so what does not wait must take time linear in the reply. */
function eachReply<Settings>(
  score: (
    input: RewardInput,
    reward: Settings,
    call: Call,
  ) => Verdict | Promise<Verdict>,
): RewardType<Settings> {
  return {
    score: (inputs, reward, call) =>
      Promise.all(
        inputs.map(async (input) => {
          try {
            return outcomeOf(await score(input, reward, call));
          } catch (error) {
            return failed(messageOf(error));
          }
        }),
      ),
  };
}

/** In a process that is killed at the deadline: one for each file, or type. */
function hosted<Settings extends Hosted>(
  command: (reward: Settings) => string[],
): RewardType<Settings> {
  const processOf = (reward: Settings, resources: Resources) =>
    resources.process(
      `${reward.type} ${"path" in reward ? reward.path : ""}`,
      () => command(reward),
    );
  return {
    check: (reward, resources) => processOf(reward, resources).check(reward),
    score: (inputs, reward, { resources, progress, signal }) =>
      processOf(reward, resources).score(reward, inputs, progress, signal),
  };
}

function builtInCommand(): string[] {
  return nodeHost("lib/rewards/hosts/built-in");
}

function ofRecipe({ function: name }: SettingsOf<"recipe">): Promise<Reward> {
  const load = new Map(Object.entries(RECIPE_REWARDS)).get(name);
  if (load) return load();
  throw new InputError(
    `No recipe has a reward ${show(name)}. There are ${Object.keys(RECIPE_REWARDS).join(", ")}.`,
  );
}

function ofEpisode(
  { episode }: RewardInput,
  { name }: SettingsOf<"environment">,
): Verdict {
  if (!episode) throw new InputError("the reply is not of an environment.");
  const { rewards } = episode;
  if (Object.hasOwn(rewards, name)) return { score: rewards[name] ?? null };
  throw new InputError(
    `the environment has no reward of this name. It has ${Object.keys(rewards).join(", ") || "none"}.`,
  );
}
