/**
 * Names what is wrong with a run, from its own lines. It is pure, so the learner,
 * the API and a report all come to the same findings at the same steps.
 */

import type { Job } from "../job/schema.ts";
import {
  CODES,
  type Code,
  type Diagnosis,
  type Finding,
  SEVERITIES,
} from "./findings.ts";
import { type EvalLine, History } from "./history.ts";
import type { StepLine } from "./point.ts";
import type { Rule } from "./rule.ts";
import * as groups from "./rules/groups.ts";
import * as pace from "./rules/pace.ts";
import * as progress from "./rules/progress.ts";
import * as replies from "./rules/replies.ts";
import * as stability from "./rules/stability.ts";
import { surpriseNeeded } from "./statistics.ts";

const RULES: Record<Code, Rule> = {
  "reward-failing": replies.rewardFailing,
  "replies-cut-off": replies.repliesCutOff,
  "gradient-blow-up": stability.gradientBlowUp,
  "kl-blow-up": stability.klBlowUp,
  "sampler-mismatch": stability.samplerMismatch,
  "entropy-collapse": stability.entropyCollapse,
  "replies-identical": groups.repliesIdentical,
  "prompts-too-easy": groups.promptsTooEasy,
  "prompts-too-hard": groups.promptsTooHard,
  "reward-constant": replies.rewardConstant,
  "refills-exhausted": groups.refillsExhausted,
  "held-out-falling": progress.heldOutFalling,
  "length-growing": progress.lengthGrowing,
  "reward-falling": progress.rewardFalling,
  "reward-stalled": progress.rewardStalled,
  "learner-waiting": pace.learnerWaiting,
  "workers-waiting": pace.workersWaiting,
};

/** The rules look at each of the first steps, and later at every so many. */
const LOOKS = { eachUntil: 100, thenEvery: 5 };
/** A finding clears only well inside the limit that raised it. */
const EASE = 0.7;

/** Both are in the order of their logs. */
export function diagnose(
  job: Job,
  steps: Iterable<StepLine>,
  evaluations: Iterable<EvalLine> = [],
): Diagnosis {
  const diagnoser = new Diagnoser(job);
  diagnoser.replay(steps, [...evaluations]);
  return diagnoser.diagnosis;
}

/** Follows a run. Each line gives the findings that it raised, worsened or cleared. */
export class Diagnoser {
  readonly #job: Job;
  readonly #history: History;
  readonly #findings = new Map<Code, Finding>();
  #looks = 0;

  constructor(job: Job) {
    this.#job = job;
    this.#history = new History(job);
  }

  get diagnosis(): Diagnosis {
    const findings = [...this.#findings.values()].sort(
      (a, b) =>
        Number(a.until !== null) - Number(b.until !== null) ||
        rank(a) - rank(b) ||
        CODES.indexOf(a.code) - CODES.indexOf(b.code),
    );
    return { step: this.#history.step, findings };
  }

  addStep(line: StepLine): Finding[] {
    this.#history.addStep(line);
    const { step, applied } = line;
    const due = step <= LOOKS.eachUntil || step % LOOKS.thenEvery === 0;
    return due || this.#history.over || applied === false ? this.#look() : [];
  }

  addEvaluation(line: EvalLine): Finding[] {
    this.#history.addEvaluation(line);
    return line.step > 0 ? this.#look() : [];
  }

  /** Takes from `evaluations` each one whose step has come, and leaves the rest. */
  replay(steps: Iterable<StepLine>, evaluations: EvalLine[]): void {
    let taken = 0;
    const catchUp = (): void => {
      for (let next = evaluations[taken]; next; next = evaluations[++taken]) {
        if (next.step > this.#history.step) return;
        this.addEvaluation(next);
      }
    };
    catchUp();
    for (const line of steps) {
      this.addStep(line);
      catchUp();
    }
    evaluations.splice(0, taken);
  }

  #look(): Finding[] {
    const [job, history] = [this.#job, this.#history];
    const recent = history.recent();
    const needed = surpriseNeeded(++this.#looks);
    const news: Finding[] = [];
    for (const code of CODES) {
      const { unless, check } = RULES[code];
      const old = this.#standing(code);
      if (!old && unless?.some((cause) => this.#explains(cause))) continue;
      const sighting = check({
        job,
        history,
        recent,
        since: old?.since ?? null,
        needed: old ? 0 : needed,
        ease: old ? EASE : 1,
      });
      const finding: Finding | undefined = sighting
        ? {
            code,
            ...sighting,
            changes: sighting.changes.filter((change) => change !== false),
            since: old?.since ?? history.step,
            until: null,
          }
        : old && { ...old, until: history.step };
      if (!finding) continue;
      this.#findings.set(code, finding);
      if (!old || !sighting || rank(finding) < rank(old)) news.push(finding);
    }
    return news;
  }

  #standing(code: Code): Finding | undefined {
    const finding = this.#findings.get(code);
    return finding?.until === null ? finding : undefined;
  }

  #explains(cause: Code): boolean {
    return this.#standing(cause) !== undefined;
  }
}

function rank({ severity }: Finding): number {
  return SEVERITIES.indexOf(severity);
}
