/** The replies that a report shows of one run. */

import { score } from "../../lib/figures.ts";
import type { SampleRecord } from "../../lib/telemetry/metrics.ts";
import { excerpt } from "../terminal/text.ts";
import type { Block } from "./blocks.ts";
import type { RunData } from "./run-data.ts";

const MOST_CHARACTERS = 4000;

export function replyBlocks({ summary, lastReplies }: RunData): Block[] {
  const heldOut = (summary?.examples ?? []).flatMap(({ before, after }) =>
    before
      ? [prompt(after), reply("Before", before), reply("After", after)]
      : [],
  );
  const showcase = (summary?.showcase ?? []).flatMap((answer) => [
    quote("Prompt", answer.prompt),
    answer.reply === null
      ? quote("The reply could not be sampled", "")
      : quote("Reply", answer.reply),
  ]);
  return [
    ...titled("Held-out prompts, before and after", heldOut),
    ...titled("Showcase", showcase),
    ...titled(
      `The best and the worst reply of step ${lastReplies[0]?.step}`,
      extremes(lastReplies),
    ),
  ];
}

function extremes(replies: SampleRecord[]): Block[] {
  const ranked = replies
    .filter(({ reward }) => reward !== null)
    .sort((a, b) => Number(b.reward) - Number(a.reward));
  const [best, worst] = [ranked[0], ranked.at(-1)];
  if (!best || !worst) return [];
  return [
    prompt(best),
    reply("Best", best),
    prompt(worst),
    reply("Worst", worst),
  ];
}

function prompt({ prompt, gold }: SampleRecord): Block {
  return quote(
    gold === null ? "Prompt" : `Prompt (gold: ${excerpt(gold, 60)})`,
    prompt,
  );
}

function reply(label: string, sample: SampleRecord): Block {
  const { reward, correct, finished, error, transcript } = sample;
  const notes = [
    error === undefined ? `reward ${score(reward)}` : "the reward failed",
    correct ? "right" : "wrong",
    ...(finished ? [] : ["cut off"]),
  ];
  const turns = transcript?.map(({ role, content }) => `[${role}] ${content}`);
  return quote(
    `${label} (${notes.join(", ")})`,
    turns?.join("\n") ?? sample.reply,
  );
}

/** A reply's end matters, so a long text loses its middle. */
function quote(label: string, whole: string): Block {
  const half = MOST_CHARACTERS / 2;
  const text =
    whole.length > MOST_CHARACTERS
      ? `${whole.slice(0, half)}\n[…]\n${whole.slice(-half)}`
      : whole;
  return { type: "quote", label, text: text.replaceAll("\r\n", "\n") };
}

function titled(text: string, blocks: Block[]): Block[] {
  return blocks.length > 0
    ? [{ type: "heading", level: 3, text }, ...blocks]
    : [];
}
