/** The package's public names. */

export { type TrainOptions, train } from "./cli/library.ts";
export type { JobDetail, JobView } from "./lib/api/schemas.ts";
export { ApiError } from "./lib/client/api-error.ts";
export { type ClientOptions, CohortClient } from "./lib/client/client.ts";
export type { JobEvent } from "./lib/client/events.ts";
export type { Diagnosis, Finding } from "./lib/diagnosis/findings.ts";
export {
  type Action,
  defineEnvironment,
  type Environment,
  type Episode,
  type EpisodeContext,
  type Observation,
  type StepResult,
  type Tool,
} from "./lib/environments/define.ts";
export { CohortError, InputError } from "./lib/errors.ts";
export type { Job, JobInput } from "./lib/job/schema.ts";
export type { Message } from "./lib/model/tokenizer.ts";
export {
  defineReward,
  type GroupReward,
  type ReplyReward,
  type Reward,
  type RewardInput,
  type Score,
  type Verdict,
} from "./lib/rewards/define.ts";
export type { Program, ProgramResult } from "./lib/sandbox/program.ts";
export type { RunEvent } from "./lib/telemetry/events.ts";
export type { Summary } from "./lib/telemetry/metrics.ts";
