import { setImmediate } from "node:timers/promises";
import { at } from "../../arrays.ts";
import type { Sequence, TokenScores } from "../engine.ts";
import type { Model } from "../model.ts";
import type { PrefixTree } from "../prefix-tree.ts";

/** Scores a micro-batch at a time, and lets other calls be answered in between. */
export async function scoreInParts(
  model: Model,
  sequences: Sequence[],
  score: (tree: PrefixTree, part: number) => TokenScores[],
): Promise<TokenScores[]> {
  const scores: TokenScores[] = sequences.map(() => ({
    logprobs: new Float32Array(),
    entropies: new Float32Array(),
  }));
  let part = 0;
  for (const tree of model.pack(sequences)) {
    score(tree, part++).forEach((member, i) => {
      scores[at(tree.members, i).index] = member;
    });
    await setImmediate();
  }
  return scores;
}
