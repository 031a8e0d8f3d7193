/** What must compile, with declarations, and what must not. */

import {
  type CohortClient,
  defineEnvironment,
  defineReward,
  type EpisodeContext,
  train,
} from "cohort-rl";

export const shortest = defineReward({
  group: (inputs) => inputs.map(({ reply }) => -reply.length),
});

export const echo = defineEnvironment({
  create: ({ prompt }) => ({
    reset: () => prompt,
    step: ({ text }) => ({ observation: text }),
  }),
});

export const python = ({ run }: EpisodeContext, source: string) =>
  run({ language: "python", source });

export const lists = (client: CohortClient) => ({
  jobs: client.listJobs(),
  metrics: client.listMetrics(""),
  samples: client.listSamples(""),
  artifacts: client.listArtifacts(""),
  datasets: client.listDatasets(),
  recipes: client.listRecipes(),
  cluster: client.getCluster(),
});

// @ts-expect-error: a score is not text.
export const wordy = () => defineReward(({ reply }) => reply);

// @ts-expect-error: steps is a number.
export const vague = () => train({ extends: "quickstart", steps: "a few" });
