/** Saved states of the game, each of which is a one-turn prompt. */

import { z } from "zod";
import { at, range } from "../../lib/arrays.ts";
import type {
  Columns,
  GeneratorRequest,
  RowGenerator,
} from "../../lib/data/define.ts";
import { InputError } from "../../lib/errors.ts";
import { deriveSeed, shuffled } from "../../lib/random.ts";
import { drawsFor } from "../draws.ts";
import { rowCount } from "../rows.ts";
import { type WarmUp, warmUpOptions } from "../warm-up.ts";
import { type Action, draft, final, ORACLE, question } from "./actions.ts";
import { promptOf } from "./prompt.ts";
import { reset, type State, step } from "./rules.ts";

const TOPICS = [
  "a fintech app for splitting bills",
  "a healthcare booking portal",
  "an analytics dashboard for shops",
  "a gaming marketplace",
  "a low-bandwidth app for farmers",
];

const HELD_OUT_TOPICS = [
  "a ticket shop for concerts",
  "a grocery delivery service",
  "an app for renting bicycles",
  "a store for online courses",
];

const options = z.strictObject({
  rows: rowCount.default(40),
  maxTopics: rowCount.default(20),
  statesPerTopic: z.int().min(1).max(ORACLE.length).default(ORACLE.length),
  /** So many topics get a state in which Finance was asked twice. */
  recoveries: z.int().min(0).default(5),
  /** Each topic gets so many more copies of the state before the final. */
  lateCopies: z.int().min(0).max(100).default(3),
});

type Options = z.output<typeof options>;

/** Held-out rows are the states of perfect games alone, on topics of their own. */
export const states: RowGenerator<Options> = {
  options,
  rows({ split, seed, options, file }): Columns[] {
    const heldOut = split === "eval";
    const builtIn = heldOut ? HELD_OUT_TOPICS : TOPICS;
    const topics = (file ? topicsIn(file) : builtIn).slice(
      0,
      options.maxTopics,
    );
    const played = topics.flatMap((topic) =>
      range(options.statesPerTopic).map((move) => rowBefore(move, topic)),
    );
    if (heldOut) return played.slice(0, options.rows);

    const finance = at(ORACLE, 0);
    const recoveries = topics
      .slice(0, options.recoveries)
      .map((topic) => rowOf(after([finance, finance], topic), 1, -1));
    const late = topics.flatMap((topic) =>
      range(options.lateCopies).map(() => rowBefore(ORACLE.length - 1, topic)),
    );
    const all = [...played, ...recoveries, ...late];
    return shuffled(all, deriveSeed(seed, "negotiation")).slice(
      0,
      options.rows,
    );
  },
};

const DOCUMENT = "50k cap, biometric login, one click";

/** The oracle's moves in few words, and then a broadcast. */
const SHORT_MOVES = [
  question("Finance", "What is the budget?"),
  question("Security", "What is required?"),
  question("UX", "What is the flow?"),
  draft("All", DOCUMENT),
  final(DOCUMENT),
  question("All", "What is needed?"),
];

/** Every reply is a valid action. A slip is one drawn without regard to the state. */
export const warmUp: WarmUp = {
  options: warmUpOptions,
  *rows({ seed, options }): Iterable<Columns> {
    const draws = drawsFor(seed, "warm-up");
    for (let row = 0; row < options.rows; row++) {
      const move = row % ORACLE.length;
      const state = after(ORACLE.slice(0, move), draws.oneOf(TOPICS));
      const action = draws.chance(options.slips)
        ? draws.oneOf(SHORT_MOVES)
        : at(SHORT_MOVES, move);
      const reply = { role: "assistant", content: JSON.stringify(action) };
      yield { messages: [...promptOf(state), reply] };
    }
  },
};

function after(moves: Action[], topic: string): State {
  return moves.reduce((state, move) => step(state, move).state, reset(topic));
}

function rowBefore(move: number, topic: string): Columns {
  return rowOf(after(ORACLE.slice(0, move), topic), move, move);
}

function rowOf(state: State, bestMove: number, index: number): Columns {
  return {
    prompt: promptOf(state),
    topic: state.topic,
    turn: state.turn,
    oracle_action: JSON.stringify(at(ORACLE, bestMove)),
    step_idx: index,
    discovered_before: state.discovered,
  };
}

function topicsIn(
  file: NonNullable<GeneratorRequest<Options>["file"]>,
): string[] {
  try {
    return z
      .array(z.string().trim().min(1))
      .min(1)
      .parse(JSON.parse(file.text));
  } catch {
    throw new InputError(
      `${file.name} must be a JSON list of topics, such as ["a banking app", "a game store"].`,
    );
  }
}
