/** What a plug-in gets from "cohort-rl", also where nothing is installed. */

export { defineReward } from "../rewards/define.ts";
