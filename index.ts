/** The package's public names. */

export { type TrainOptions, train } from "./cli/local/train.ts";
export type { Job, JobInput } from "./lib/job/schema.ts";
export {
  defineReward,
  type Reward,
  type RewardInput,
} from "./lib/rewards/define.ts";
export type { RunEvent } from "./lib/telemetry/events.ts";
export type { Summary } from "./lib/telemetry/metrics.ts";
