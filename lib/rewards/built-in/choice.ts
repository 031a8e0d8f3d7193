/** The `choice` reward: 1 if a finished reply picks the gold's letter and no other. */

import { isMapping, show } from "../../data/values.ts";
import { InputError } from "../../errors.ts";
import type { SettingsOf } from "../../job/sections/rewards.ts";
import {
  afterAnnouncement,
  afterThinking,
  CUT_OFF,
  markedAnswer,
  NO_ANSWER,
  NO_GOLD,
} from "../answers.ts";
import type { RewardInput, Verdict } from "../define.ts";

const ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const USUAL_COUNT = 10;

const ALONE = /^[([]?([A-Za-z])[)\].:]{0,2}$/;
/** `(b) Paris`, `B. Paris`, and for an announced answer `B because`. */
const LEADING =
  /^(?:(?:[Oo]ption|[Cc]hoice) )?(?:[([]?([A-Za-z])[)\]]|([A-Z])(?![\w']))/;
const SECOND = /^[).\]]{0,2} ?(?:,|\/|&|or\b|and\b) ?[([]?[A-Z](?!\w|'| [a-z])/;
/** Letters that prose could not be using as words. */
const LABEL =
  /\(([A-Z])\)|^ ?([A-Z])[).:](?= |$)|\b(?:[Oo]ption|[Cc]hoice|is|be|choose|pick) ([A-Z])(?![\w']| [a-z])/gm;

export function choice(
  { reply, finished, gold, row }: RewardInput,
  settings: SettingsOf<"choice">,
): Verdict {
  if (gold === null) return NO_GOLD;
  const expected = goldLetter(gold, row, settings);
  if (!finished) return CUT_OFF;
  const { letters, texts } = choicesOf(row, settings);
  const answer = chosen(afterThinking(reply), texts);
  return answer && letters.includes(answer)
    ? { score: answer === expected, answer }
    : NO_ANSWER;
}

/** A gold is a letter, a label of the row, a place from 0, or a choice's text. */
export function goldLetter(
  gold: string,
  row: RewardInput["row"],
  settings: SettingsOf<"choice">,
): string {
  const { letters, labels, texts } = choicesOf(row, settings);
  const text = gold.trim();
  const named = ALONE.exec(text)?.[1]?.toUpperCase() ?? "?";
  const plain =
    letters[labels.indexOf(text)] ?? letters[ALPHABET.indexOf(named)];
  if (plain) return plain;

  const byPlace = /^\d+$/.test(text) ? letters[Number(text)] : undefined;
  const byText = isPlace(text, row)
    ? undefined
    : letters[texts.indexOf(folded(text))];
  if (byPlace && byText && byPlace !== byText) {
    throw new InputError(
      `the gold ${show(gold)} may be the place of ${byPlace} or the text of ${byText}. Give the golds as letters.`,
    );
  }
  const letter = byPlace ?? byText;
  if (letter) return letter;
  throw new InputError(
    `the gold ${show(gold)} is not a letter from A to ${letters.at(-1)}, a place from 0, or the text of one of the row's choices.`,
  );
}

/** As in MMLU, the file has the gold as a number and the choices as text. */
function isPlace(gold: string, row: RewardInput["row"]): boolean {
  const cells = Object.values(row);
  const choices = [row.choices ?? row.options].flat();
  return (
    cells.includes(Number(gold)) &&
    !cells.includes(gold) &&
    choices.every((choice) => typeof choice === "string")
  );
}

function choicesOf(
  row: RewardInput["row"],
  { choices }: SettingsOf<"choice">,
): { letters: string; labels: string[]; texts: string[] } {
  const given = row.choices ?? row.options;
  const list = (value: unknown): string[] =>
    Array.isArray(value) ? value.map(String) : [];
  const texts = list(isMapping(given) ? given.text : given).map(folded);
  return {
    letters: ALPHABET.slice(0, choices ?? (texts.length || USUAL_COUNT)),
    labels: list(isMapping(given) && given.label),
    texts,
  };
}

function chosen(reply: string, texts: string[]): string | undefined {
  const announced = markedAnswer(reply) ?? afterAnnouncement(reply);
  const text = (announced ?? reply)
    .replace(/\\(?:text|math)[a-z]{0,4}|\\[()]|[*_$`{}"]/g, "")
    .replace(/[^\S\n]+/g, " ")
    .trim();
  const alone = ALONE.exec(text)?.[1];
  if (alone) return alone.toUpperCase();
  const byText = ALPHABET[texts.indexOf(folded(text))];
  if (byText) return byText;
  const leading = announced !== undefined && LEADING.exec(text);
  if (leading) {
    const hedged = SECOND.test(text.slice(leading[0].length));
    return hedged ? undefined : (leading[1] ?? leading[2])?.toUpperCase();
  }
  const labels = [...text.matchAll(LABEL)];
  const named = new Set(labels.map(([, ...letter]) => letter.join("")));
  const hedged = labels.some(({ index, 0: { length } }) =>
    SECOND.test(text.slice(index + length, index + length + 16)),
  );
  return named.size === 1 && !hedged ? [...named][0] : undefined;
}

function folded(text: string): string {
  return text.trim().toLowerCase().replace(/\.$/, "");
}
