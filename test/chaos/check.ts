/** Says which promises a run store breaks. It reads the store and nothing else. */

import { isDeepStrictEqual as same } from "node:util";
import { range } from "../../lib/arrays.ts";
import { messageOf } from "../../lib/errors.ts";
import { jobIds, readFinishedJob, statusesOf } from "./records.ts";

/** In float32. One update moves some token's log-prob by far more. */
const ROUNDING = 1e-3;

/** Each yields what it finds wrong with one finished job. */
const RULES = {
  *steps({ job, metrics, evals, summary, checkpoints, final }) {
    const logged = metrics.map(({ step }) => step);
    const wanted = range(job.steps).map((index) => index + 1);
    if (!same(logged, wanted)) yield `the logged steps are ${logged}`;
    if (summary.steps !== job.steps) yield `the summary has ${summary.steps}`;
    const evaluated = evals.map(({ step }) => step);
    if (!same(evaluated, job.data.eval ? [0, job.steps] : [])) {
      yield `the evaluated steps are ${evaluated}`;
    }
    for (const { name, state, updates, committed } of checkpoints) {
      if (updates + state.nonFiniteUpdates !== state.step) {
        yield `${name} has had ${updates} updates`;
      }
      const length = committed("metrics");
      if (length !== state.step) yield `${name} commits ${length} steps`;
    }
    const last = checkpoints.at(-1);
    if (last?.state.step !== job.steps || !final.equals(last.weights())) {
      yield "final/ is not the last step's checkpoint";
    }
  },

  *"counted once"({ job, groups, samples, summary, checkpoints }) {
    const seen = new Set();
    for (const [index, { position, group }] of groups.entries()) {
      if (position !== index) yield `place ${position} stands at ${index}`;
      if (seen.has(group)) yield `${group} is recorded twice`;
      seen.add(group);
    }
    const trained = groups.filter(({ setAside }) => setAside === null);
    const steps = range(job.steps * job.batch.prompts).map(
      (index) => 1 + Math.floor(index / job.batch.prompts),
    );
    if (
      !same(
        trained.map(({ step }) => step),
        steps,
      )
    ) {
      yield `not every step trained on ${job.batch.prompts} groups`;
    }
    if (groups.length - trained.length !== summary.setAsidePrompts) {
      yield `the summary has ${summary.setAsidePrompts} prompts set aside`;
    }
    for (const { name, state, committed } of checkpoints) {
      const length = committed("groups");
      if (length !== state.position) yield `${name} commits ${length} places`;
    }

    const label = ({ step, group, place }) =>
      `${group} (${place}, step ${step})`;
    const wanted = trained.flatMap((group) =>
      range(job.batch.replies).map(() => label(group)),
    );
    const found = samples.filter(({ split }) => split === "train").map(label);
    const odd = range(Math.max(wanted.length, found.length)).find(
      (index) => wanted[index] !== found[index],
    );
    if (odd !== undefined) {
      yield `the samples have ${found[odd] ?? "nothing"} for ${wanted[odd] ?? "nothing"}`;
    }
    const held = samples
      .filter(({ split }) => split === "eval")
      .map(({ group }) => group);
    if (new Set(held).size < held.length)
      yield "an evaluation has a prompt twice";
  },

  *staleness({ job, groups }) {
    for (const { step, group, version, setAside } of groups) {
      const lag = step - 1 - (version ?? Number.NaN);
      if (
        setAside === null &&
        !(lag >= 0 && lag <= job.rollouts.maxStaleness)
      ) {
        yield `step ${step} trained on ${group} from version ${version}`;
      }
    }
  },

  *"sound groups"({ metrics, summary }) {
    for (const { step, stalenessMax, logprobGapMax } of metrics) {
      if (stalenessMax === 0 && logprobGapMax > ROUNDING) {
        yield `step ${step} was sampled by other weights than it says`;
      }
    }
    if (summary.rewardErrors > 0)
      yield "a fault was taken for a reward's error";
  },

  *"one writer"({ statuses, claims, metrics, groups, checkpoints }) {
    const lists = { statuses, metrics, groups, checkpoints };
    for (const [name, list] of Object.entries(lists)) {
      const back = list.find((one, i) => one.epoch < list[i - 1]?.epoch);
      if (back) yield `the ${name} go back to epoch ${back.epoch}`;
    }
    const holders = new Map();
    for (const { epoch, learner } of statuses.filter((one) => one.learner)) {
      if (!holders.has(epoch)) holders.set(epoch, learner);
      if (holders.get(epoch) !== learner)
        yield `epoch ${epoch} had two holders`;
    }
    const epochOf = (step) => metrics[step - 1]?.epoch;
    for (const { step, epoch } of groups) {
      if (epoch !== epochOf(step)) yield `step ${step} is of two epochs`;
    }
    for (const { name, epoch, state, committedAt } of checkpoints) {
      if (epoch < epochOf(state.step) || epoch > epochOf(state.step + 1)) {
        yield `${name} is of epoch ${epoch}, and the logs around it are not`;
      }
      if (!claims.some((claim) => claim.epoch === epoch)) {
        yield `${name} is of epoch ${epoch}, which nobody claimed`;
      }
      const later = claims.find(
        (one) => one.epoch > epoch && one.at < committedAt,
      );
      if (later) {
        yield `epoch ${epoch} committed ${name} ${committedAt - later.at} ms after epoch ${later.epoch} was claimed`;
      }
    }
  },
};

/** `accepted` has the ids that the API answered with. */
export function checkStore(store, accepted) {
  const problems = [];
  const totals = {
    jobs: 0,
    steps: 0,
    epochs: 0,
    places: 0,
    setAside: 0,
    reissued: 0,
    stale: 0,
  };
  for (const id of new Set([...accepted, ...jobIds(store)])) {
    const report = (rule, text) => problems.push({ rule, id, text });
    if (!accepted.includes(id)) report("finishes", "it was never accepted");
    try {
      const {
        state = "lost",
        learner,
        error,
      } = statusesOf(store, id).at(-1) ?? {};
      if (state !== "succeeded" || learner !== null) {
        report("finishes", `it is ${state}${error ? `: ${error}` : ""}`);
        continue;
      }
      const found = readFinishedJob(store, id);
      for (const [rule, check] of Object.entries(RULES)) {
        for (const text of check(found)) report(rule, text);
      }
      addUp(totals, found);
    } catch (error) {
      report("readable", messageOf(error));
    }
  }
  return { problems, totals };
}

function addUp(totals, { metrics, claims, groups }) {
  totals.jobs++;
  totals.steps += metrics.length;
  totals.epochs += claims.length;
  totals.places += groups.length;
  for (const { step, version, issues, setAside } of groups) {
    if (setAside !== null) totals.setAside++;
    else if (version < step - 1) totals.stale++;
    if (issues > 1) totals.reissued++;
  }
}
