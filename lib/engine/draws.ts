/** A step's draws, as the tensors that the head takes and gives. */

import { at } from "../arrays.ts";
import { CohortError } from "../errors.ts";
import { bucket } from "./buckets.ts";
import { paddedFloats, paddedIntegers } from "./padding.ts";
import type { DrawFilters } from "./primitives/draw-filters.ts";
import type { Draws } from "./primitives/primitives.ts";
import { type Filters, NO_FILTERS } from "./requests.ts";
import { type Tensor, tf } from "./xla/tensorflow.ts";

export interface Draw {
  /** The row whose next token is drawn. */
  row: number;
  uniform: number;
  settings: Partial<Filters> & { temperature: number };
  /** The ids of the prompt and the reply so far. Only a penalty needs them. */
  seen?: ReadonlySet<number>;
}

export interface DrawnToken {
  id: number;
  logprob: number;
}

/** Padded to `size`. `headRows` are the rows that have logits, in their order. */
export function drawTensors(
  draws: Draw[],
  headRows: number[],
  size: number,
): Draws {
  return {
    count: tf.scalar(draws.length, "int32"),
    rows: paddedIntegers(
      draws.map(({ row }) => headRows.indexOf(row)),
      size,
    ),
    // Rounded down to float32, so that none becomes 1.
    uniforms: paddedFloats(
      draws.map(({ uniform }) => Math.floor(uniform * 2 ** 24) / 2 ** 24),
      size,
    ),
    temperatures: paddedFloats(
      draws.map(({ settings }) => settings.temperature),
      size,
    ),
    ...filterTensors(draws, size),
  };
}

export function drawnTokens(
  result: { ids: Tensor; logprobs: Tensor },
  draws: Draw[],
): DrawnToken[] {
  const [ids, logprobs] = [result.ids.dataSync(), result.logprobs.dataSync()];
  return draws.map((_, i) => {
    if (Number.isNaN(logprobs[i])) {
      throw new CohortError(
        "The model's logits are not finite. Check its weights; if training led here, lower optimizer.learningRate.",
      );
    }
    return { id: at(ids, i), logprob: at(logprobs, i) };
  });
}

function filterTensors(draws: Draw[], size: number): DrawFilters {
  const used = (name: keyof Filters): Tensor | undefined => {
    const off = NO_FILTERS[name];
    const values = draws.map(({ settings }) => settings[name] ?? off);
    if (values.every((value) => value === off)) return undefined;
    const padded = new Float32Array(size).fill(off);
    padded.set(values);
    return tf.tensor1d(padded);
  };
  const penalties = used("repetitionPenalty");
  return {
    topK: used("topK"),
    topP: used("topP"),
    minP: used("minP"),
    repetition: penalties && { penalties, seen: seenTable(draws, size) },
  };
}

/** A row is filled up with its first id, which is penalised once all the same. */
function seenTable(draws: Draw[], size: number): Tensor {
  const most = Math.max(...draws.map(({ seen }) => seen?.size ?? 0));
  const width = bucket(most, 512, 4);
  const table = new Int32Array(size * width);
  for (const [row, { seen = [] }] of draws.entries()) {
    const ids = [...seen];
    table.fill(ids[0] ?? 0, row * width, (row + 1) * width);
    table.set(ids, row * width);
  }
  return tf.tensor2d(table, [size, width], "int32");
}
