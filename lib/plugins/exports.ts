/** What a plug-in gets from "cohort-rl", also where nothing is installed. */

export { defineEnvironment } from "../environments/define.ts";
export { defineReward } from "../rewards/define.ts";
