/** Groups that teach nothing, because their replies' rewards are all equal. */

import { sum } from "../../arrays.ts";
import { percent } from "../../figures.ts";
import { change, type Look, type Rule, shareOver } from "../rule.ts";

const FLAT_LIMIT = 0.7;
const IDENTICAL_LIMIT = 0.5;
/** Over this share, it is the cap that keeps the replies from being right. */
const NEARLY_ALL = 0.8;

export function mostlyFlat(look: Look): boolean {
  return shareOver(look, "flat", FLAT_LIMIT);
}

/** Why the groups are flat, if most are. */
export function flatCause({
  history,
  recent,
  job,
}: Look): "easy" | "hard" | "reward" | "cap" {
  const [easy, hard] = [recent.share("easy").value, recent.share("hard").value];
  const quiet = history.quietGroups.has(job.rewards[0]?.name ?? "");
  const accuracy = recent.share("accuracy").value;
  if (quiet && recent.mean("score").value > 0 && accuracy < 1) return "reward";
  if (easy > hard) return "easy";
  const cutOff = recent.share("cutOff").value;
  return cutOff > NEARLY_ALL && !job.sampling.ignoreStop ? "cap" : "hard";
}

function flatEvidence({ recent }: Look): string {
  const { value, count } = recent.share("flat");
  const [easy, hard] = [recent.share("easy").value, recent.share("hard").value];
  return `In ${recent.name}, ${percent(value)} of ${count} groups were flat: ${percent(easy)} too easy and always right, ${percent(hard)} too hard and never right.`;
}

/** Refills that fill the batch cost time, and nothing else. */
function flatSeverity({ job, recent }: Look): "critical" | "warning" | "note" {
  if (recent.share("flat").value === 1) return "critical";
  const filled = job.batch.refills > 0 && sum(recent.values("unfilled")) === 0;
  return filled ? "note" : "warning";
}

export const repliesIdentical: Rule = {
  unless: ["entropy-collapse"],
  check(look) {
    const { job, recent } = look;
    const identical = recent.share("identical");
    if (!shareOver(look, "identical", IDENTICAL_LIMIT)) return null;
    if (recent.share("flat").value <= FLAT_LIMIT) return null;
    if (recent.share("accuracy").value > NEARLY_ALL) return null;
    const { topK, topP, minP } = job.sampling;
    return {
      severity: flatSeverity(look),
      problem: "A group's replies are all the same, so none can be preferred.",
      evidence: `In ${recent.name}, ${percent(identical.value)} of ${identical.count} groups held one reply, ${job.batch.replies} times.`,
      metrics: ["identicalShare", "flatShare", "samplerEntropy"],
      changes: [
        topK > 0 && change(job, "sampling.topK", "Set $ to 0."),
        topP < 1 && change(job, "sampling.topP", "Set $ to 1."),
        minP > 0 && change(job, "sampling.minP", "Set $ to 0."),
        change(job, "sampling.temperature", "Raise $."),
      ],
    };
  },
};

export const promptsTooEasy: Rule = {
  unless: ["reward-failing", "entropy-collapse", "replies-identical"],
  check(look) {
    if (!mostlyFlat(look) || flatCause(look) !== "easy") return null;
    const { job, history } = look;
    const learned = (history.start?.share("easy").value ?? 1) < FLAT_LIMIT / 2;
    return {
      severity: learned ? "note" : flatSeverity(look),
      problem: learned
        ? "The model has learned these prompts, and they have little more to teach."
        : "The prompts are too easy, so most groups teach nothing.",
      evidence: flatEvidence(look),
      metrics: ["flatShare", "tooEasyShare", "accuracy"],
      changes: [
        change(job, "data.train", "Put harder prompts in $."),
        !learned &&
          change(
            job,
            "rewards",
            "Check that the job's $ can fail a wrong reply.",
          ),
        change(job, "batch.refills", "Raise $, to replace flat groups."),
      ],
    };
  },
};

export const promptsTooHard: Rule = {
  unless: ["reward-failing", "entropy-collapse", "replies-identical"],
  check(look) {
    if (!mostlyFlat(look) || flatCause(look) !== "hard") return null;
    const { job, history } = look;
    const never = history.everRight ? "" : " No reply has been right yet.";
    return {
      severity: flatSeverity(look),
      problem: "The prompts are too hard, so most groups teach nothing.",
      evidence: flatEvidence(look) + never,
      metrics: ["flatShare", "tooHardShare", "accuracy"],
      changes: [
        !history.everRight &&
          change(
            job,
            "rewards",
            "Read some replies, and check that the job's $ can accept one in that form.",
          ),
        change(job, "data.train", "Put easier prompts in $."),
        !job.sft && change(job, "sft", "Teach the task first, with $."),
        change(job, "batch.replies", "Raise $, so that one may be right."),
        history.everRight &&
          change(job, "batch.refills", "Raise $, to replace flat groups."),
      ],
    };
  },
};

/** A fact and not an estimate, so one step is enough. */
export const refillsExhausted: Rule = {
  unless: ["replies-identical", "prompts-too-easy", "prompts-too-hard"],
  check(look) {
    const kept = sum(look.recent.values("unfilled"));
    if (kept === 0) return null;
    return {
      severity: "note",
      problem: "The refill ended at its limit, with flat groups in the batch.",
      evidence: `${flatEvidence(look)} ${kept} of them could not be replaced.`,
      metrics: ["flatShare", "filtered"],
      changes: [change(look.job, "batch.refills", "Raise $.")],
    };
  },
};
