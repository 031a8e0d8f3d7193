/** A step's groups, and one group's replies side by side. */

import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { GroupDigest } from "../../lib/api/exploring.ts";
import { useResource } from "../api/resource.ts";
import { count, mean, number } from "../format.ts";
import type { TabProps } from "../job/job-page.tsx";
import { Loaded } from "../parts/loaded.tsx";
import { NumberField } from "../parts/number-field.tsx";
import { Bar } from "../parts/state.tsx";
import { changeQuery, wholeNumber } from "../route.ts";
import { GroupList, loadGroups, loadReplies, Prompt } from "./groups.tsx";
import { Reply } from "./reply.tsx";

export function StepReplies({ job, query }: TabProps): JSX.Element {
  // The newest when the tab opened, so that new steps do not move what is being read.
  const opened = useRef(0);
  opened.current ||= job.step;
  if (job.step === 0) return <p class="empty">No step has finished yet.</p>;
  const within = (step: number): number =>
    Math.max(1, Math.min(step, job.step));
  const step = within(wholeNumber(query.step) ?? opened.current);
  const go = (to = job.step): void =>
    changeQuery({ step: within(to), group: null });
  return (
    <>
      <div class="row controls">
        <span class="row tight">
          Step
          <button
            type="button"
            aria-label="The step before"
            onClick={() => go(step - 1)}
          >
            ‹
          </button>
          <NumberField label="Step" min={1} value={step} onChange={go} />
          <button
            type="button"
            aria-label="The step after"
            onClick={() => go(step + 1)}
          >
            ›
          </button>
          of {count(job.step)}
        </span>
        <button type="button" class="quiet" onClick={() => go()}>
          Newest
        </button>
      </div>
      <Groups id={job.id} epoch={job.epoch} step={step} group={query.group} />
    </>
  );
}

/** In a new `epoch`, a step may have been taken again. */
function Groups(props: {
  id: string;
  epoch: number;
  step: number;
  group?: string;
}): JSX.Element {
  const { id, epoch, step } = props;
  const groups = useResource(
    `${epoch} ${step}`,
    (signal) => loadGroups(id, { step, split: "train" }, signal),
    { keep: true },
  );
  return (
    <Loaded of={groups}>
      {(groups) => {
        const chosen =
          groups.find(({ group }) => group === props.group) ??
          groups.find((digest) => !isFlat(digest)) ??
          groups[0];
        if (!chosen) return <p class="empty">This step trained on no group.</p>;
        const entries = groups.map((digest) => ({
          id: digest.group,
          prompt: digest.prompt,
          result: <Result {...digest} />,
        }));
        return (
          <div class="split">
            <GroupList entries={entries} chosen={chosen.group} />
            <Group id={id} digest={chosen} />
          </div>
        );
      }}
    </Loaded>
  );
}

function Result(digest: GroupDigest): JSX.Element {
  const { rewards, correct } = digest;
  return (
    <>
      <Bar share={correct / rewards.length} />
      {correct}/{rewards.length} right, reward {number(mean(rewards))}
      {isFlat(digest) && <span class="badge">flat</span>}
    </>
  );
}

function Group({
  id,
  digest,
}: {
  id: string;
  digest: GroupDigest;
}): JSX.Element {
  const replies = useResource(
    `${digest.group} ${digest.samples}`,
    (signal) => loadReplies(id, digest, signal),
    { keep: true },
  );
  return (
    <section class="stack" aria-label="The group">
      <Loaded of={replies}>
        {(samples) => {
          const scale = Math.max(
            ...samples.map(({ advantage }) => Math.abs(advantage ?? 0)),
          );
          const lowest = -Number.MAX_VALUE;
          const bestFirst = samples.toSorted(
            (a, b) => (b.reward ?? lowest) - (a.reward ?? lowest),
          );
          return (
            <>
              <Prompt sample={samples[0]} />
              <div class="replies">
                {bestFirst.map((sample) => (
                  <Reply key={samples.indexOf(sample)} {...{ sample, scale }} />
                ))}
              </div>
            </>
          );
        }}
      </Loaded>
    </section>
  );
}

function isFlat({ rewards }: GroupDigest): boolean {
  return new Set(rewards.filter((reward) => reward !== null)).size <= 1;
}
