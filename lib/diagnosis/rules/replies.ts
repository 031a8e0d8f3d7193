/** Replies that end too late, and rewards that cannot tell replies apart. */

import { percent } from "../../figures.ts";
import { change, type Rule, shareOver } from "../rule.ts";
import { shareAbove } from "../statistics.ts";
import { flatCause, mostlyFlat } from "./groups.ts";

/** A model may begin by running on, and learn to finish. It is given time to. */
const CUT_OFF = { early: 0.6, late: 0.25, lateFrom: 30 };
const FAILED_LIMIT = 0.05;
const UNSCORED_LIMIT = 0.5;
/** A reward is constant once it is sure to differ in fewer groups than this. */
const VARIED_LIMIT = 0.1;

export const repliesCutOff: Rule = {
  check(look) {
    const { job, recent } = look;
    const { sampling, loss, environment } = job;
    if (sampling.ignoreStop && !loss.maskCutOff) return null;
    const cutOff = recent.share("cutOff");
    const emptied = loss.maskCutOff && recent.last(1).mean("cutOff").value >= 1;
    const limit = CUT_OFF[recent.from < CUT_OFF.lateFrom ? "early" : "late"];
    if (!emptied && !shareOver(look, "cutOff", limit)) return null;
    const masked = emptied
      ? ` In step ${recent.to} all were, so loss.maskCutOff left nothing to train on.`
      : "";
    const lost = emptied || recent.share("flat").value === 1;
    return {
      severity: lost ? "critical" : "warning",
      problem: "Replies are cut off before they finish.",
      evidence: `In ${recent.name}, ${percent(cutOff.value)} of the replies to ${cutOff.count} prompts were cut off.${masked}`,
      metrics: ["cutOffShare", "replyTokens"],
      changes: [
        change(job, "sampling.maxTokens", "Raise $."),
        job.data.tooLong === "shorten-replies" &&
          change(job, "data.maxPromptTokens", "Lower $, to leave more room."),
        !!environment &&
          change(job, "environment.maxTurns", "Raise $, if the turns run out."),
        !!environment &&
          change(job, "environment.maxTokens", "Raise $, for long episodes."),
        change(job, "data.system", "Ask for shorter replies, in $."),
        !environment &&
          change(job, "sampling.stop", "Set $, if they run on past an answer."),
      ],
    };
  },
};

export const rewardFailing: Rule = {
  check(look) {
    const { job, recent } = look;
    const [failed, unscored] = [
      recent.share("failed"),
      recent.share("unscored"),
    ];
    const failing = shareOver(look, "failed", FAILED_LIMIT);
    if (!failing && !shareOver(look, "unscored", UNSCORED_LIMIT)) return null;
    const deadlines = job.rewards.flatMap((reward, index) =>
      "timeoutSeconds" in reward ? `rewards.${index}.timeoutSeconds` : [],
    );
    const { value, count } = failing ? failed : unscored;
    return {
      severity: unscored.value > UNSCORED_LIMIT ? "critical" : "warning",
      problem: failing
        ? "The reward often fails, and those replies are left out."
        : "Most replies get no reward, and are left out.",
      evidence: `In ${recent.name}, it ${failing ? "failed on" : "gave no score to"} ${percent(value)} of the replies to ${count} prompts.`,
      metrics: ["rewardErrors", "unscored"],
      changes: failing
        ? [
            change(
              job,
              "rewards",
              "Fix the job's $: samples.jsonl has each error.",
            ),
            ...deadlines.map((deadline) =>
              change(job, deadline, "Raise $, if it runs out of time."),
            ),
          ]
        : [
            change(
              job,
              "rewards",
              "Have the job's $ give a wrong reply 0, not null.",
            ),
          ],
    };
  },
};

export const rewardConstant: Rule = {
  unless: [
    "reward-failing",
    "replies-cut-off",
    "replies-identical",
    "prompts-too-easy",
    "prompts-too-hard",
  ],
  check(look) {
    const { job, history, recent, needed } = look;
    const whole = mostlyFlat(look) && flatCause(look) === "reward";
    const quiet = [...history.quietGroups].filter(
      ([, count]) =>
        whole || shareAbove({ value: 1, count }, 1 - VARIED_LIMIT) > needed,
    );
    const [name, groups] = quiet[0] ?? [];
    if (name === undefined) return null;
    const first = name === job.rewards[0]?.name;
    const names = quiet.map(([each]) => JSON.stringify(each)).join(", ");
    const flat = recent.share("flat").value === 1;
    return {
      // A later reward may be a guard, which is meant to stay quiet.
      severity: flat ? "critical" : first ? "warning" : "note",
      problem: "A reward never varies, so it teaches nothing.",
      evidence: `In each of the ${groups} groups so far, ${names} gave every reply the same score.`,
      metrics: ["variedShares", "rewardParts"],
      changes: [
        change(
          job,
          "rewards",
          `In $, check that ${JSON.stringify(name)} reads the reply, and that the model can both earn and miss it.`,
        ),
        change(job, "rewardChecks", "Pin a good and a bad reply, with $."),
      ],
    };
  },
};
