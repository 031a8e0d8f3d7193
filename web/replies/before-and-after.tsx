/** The same held-out prompt, as two evaluations answered it. */

import type { JSX } from "preact";
import type { Evaluation, GroupDigest } from "../../lib/api/exploring.ts";
import { jobPath, list } from "../api/requests.ts";
import { useResource } from "../api/resource.ts";
import { count, percent } from "../format.ts";
import type { TabProps } from "../job/job-page.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { changeQuery, linkWith, type Route, wholeNumber } from "../route.ts";
import { Comparison } from "./comparison.tsx";
import { GroupList, loadGroups } from "./groups.tsx";
import { CHANGES, type Pair, pairsOf } from "./pairs.ts";

export function BeforeAndAfter({
  job,
  query,
  log,
  version,
}: TabProps): JSX.Element {
  // A run that another process trains has no epoch here, and tells of no evaluation.
  const news = job.epoch === 0 ? version : log.at(-1)?.id;
  const evaluations = useResource(
    job.id,
    (signal) => list<Evaluation>(jobPath(job.id, "evaluations"), { signal }),
    { version: news, gapMs: 3000 },
  );
  return (
    <Loaded of={evaluations}>
      {({ items }) => {
        const before = items[wholeNumber(query.before) ?? 0] ?? items[0];
        const after = items[wholeNumber(query.after) ?? -1] ?? items.at(-1);
        if (!before || !after) {
          return (
            <p class="empty">
              There is no evaluation yet. A job has them if it sets data.eval or
              data.heldOut.
            </p>
          );
        }
        const picker = (
          name: string,
          title: string,
          chosen: Evaluation,
        ): JSX.Element => (
          <label>
            {title}
            <select
              value={items.indexOf(chosen)}
              onChange={(event) =>
                changeQuery({ [name]: event.currentTarget.value })
              }
            >
              {items.map((one, index) => (
                <option key={titleOf(one)} value={index}>
                  {titleOf(one)}: {percent(one.accuracy)} right
                </option>
              ))}
            </select>
          </label>
        );
        return (
          <>
            <div class="row controls">
              {picker("before", "Before", before)}
              {picker("after", "After", after)}
            </div>
            <Pairs id={job.id} {...{ before, after, query }} />
          </>
        );
      }}
    </Loaded>
  );
}

function Pairs(props: {
  id: string;
  before: Evaluation;
  after: Evaluation;
  query: Route["query"];
}): JSX.Element {
  const { id, before, after, query } = props;
  const titles = [titleOf(before), titleOf(after)];
  const pairs = useResource(titles.join(), async (signal) => {
    const groupsOf = async ({
      step,
      sftSteps,
    }: Evaluation): Promise<GroupDigest[]> =>
      (await loadGroups(id, { step, split: "eval" }, signal)).filter(
        (digest) => digest.sftSteps === sftSteps,
      );
    return pairsOf(...(await Promise.all([groupsOf(before), groupsOf(after)])));
  });
  return (
    <Loaded of={pairs}>
      {(pairs) => {
        const those = (kind?: string): Pair[] =>
          pairs.filter(({ change }) => !kind || change === kind);
        const shown = those(query.show);
        const chosen =
          shown.find((pair) => pair.id === query.group) ?? shown[0];
        const entries = shown.map((pair) => ({
          id: pair.id,
          prompt: pair.after.prompt,
          result: <Result {...pair} />,
        }));
        return (
          <>
            <nav class="row tight chips" aria-label="Which prompts">
              {[undefined, ...CHANGES].map((show) => (
                <a
                  key={show}
                  href={linkWith({ show, group: null })}
                  aria-current={show === query.show}
                >
                  {show ?? "all"} <b>{count(those(show).length)}</b>
                </a>
              ))}
            </nav>
            {chosen ? (
              <div class="split">
                <GroupList entries={entries} chosen={chosen.id} />
                <Comparison id={id} pair={chosen} titles={titles} />
              </div>
            ) : (
              <p class="empty">There is no such prompt.</p>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

function Result({ before, after, change }: Pair): JSX.Element {
  const verdict = ({ correct, rewards: { length } }: GroupDigest): string =>
    length > 1 ? `${correct}/${length} right` : correct ? "right" : "wrong";
  return (
    <>
      {change !== "same" && (
        <b class={change === "better" ? "good" : "bad"}>{change}</b>
      )}
      {verdict(before)} → {verdict(after)}
    </>
  );
}

function titleOf({ step, sftSteps }: Evaluation): string {
  return step === 0 && sftSteps
    ? `SFT step ${count(sftSteps)}`
    : `Step ${count(step)}`;
}
