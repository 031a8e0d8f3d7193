/** What the views of training and of evaluation share: groups, in brief and in full. */

import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { GroupDigest } from "../../lib/api/exploring.ts";
import type { Sample } from "../../lib/api/schemas.ts";
import { jobPath, list } from "../api/requests.ts";
import { count } from "../format.ts";
import { Verbatim } from "../parts/text.tsx";
import { linkWith } from "../route.ts";

const LISTED = 100;

export async function loadGroups(
  id: string,
  query: { step: number; split: Sample["split"] },
  signal: AbortSignal,
): Promise<GroupDigest[]> {
  return (await list<GroupDigest>(jobPath(id, "groups"), { query, signal }))
    .items;
}

export async function loadReplies(
  id: string,
  { group, samples: cursor, rewards }: GroupDigest,
  signal: AbortSignal,
): Promise<Sample[]> {
  const call = { query: { cursor }, signal };
  const { items } = await list<Sample>(
    jobPath(id, "samples"),
    call,
    rewards.length,
  );
  return items.filter((sample) => sample.group === group);
}

/** Each entry is a link that sets `group` in the URL. */
export function GroupList(props: {
  entries: { id: string; prompt: string; result: ComponentChildren }[];
  chosen: string;
}): JSX.Element {
  const { entries, chosen } = props;
  const [most, setMost] = useState(LISTED);
  return (
    <nav class="card group-list" aria-label="Prompts" onKeyDown={moveByArrow}>
      {entries.slice(0, most).map(({ id, prompt, result }) => (
        <a
          key={id}
          href={linkWith({ group: id })}
          aria-current={id === chosen}
          tabIndex={id === chosen ? 0 : -1}
        >
          <span class="clamped">{prompt || "(no prompt)"}</span>
          <span class="row tight small muted">{result}</span>
        </a>
      ))}
      {entries.length > most && (
        <button
          type="button"
          class="quiet"
          onClick={() => setMost(most + LISTED)}
        >
          Show more of {count(entries.length)}
        </button>
      )}
    </nav>
  );
}

function moveByArrow(event: KeyboardEvent): void {
  const { nextElementSibling, previousElementSibling } =
    event.target as Element;
  const moves: Record<string, Element | null> = {
    ArrowDown: nextElementSibling,
    ArrowUp: previousElementSibling,
  };
  const link = moves[event.key];
  if (!(link instanceof HTMLAnchorElement)) return;
  event.preventDefault();
  link.focus();
  location.replace(link.href);
}

export function Prompt({ sample }: { sample?: Sample }): JSX.Element | null {
  if (!sample) return null;
  return (
    <div class="card prompt">
      <div class="row muted small">
        <span class="spacer">Prompt</span>
        <span class="wraps">{sample.place}</span>
      </div>
      <Verbatim text={sample.prompt} />
      {sample.gold !== null && (
        <div class="gold">
          <span class="muted small">Gold</span>
          <Verbatim text={sample.gold} />
        </div>
      )}
    </div>
  );
}
