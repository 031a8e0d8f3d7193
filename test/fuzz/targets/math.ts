/** A reply that `math` cannot score in time gets no reward, where it has earned a 0. */

import assert from "node:assert";
import { math } from "../../../lib/rewards/math/math.ts";
import { asSeeds, degenerate, replyIn } from "../replies.ts";
import { defineTarget } from "../target.ts";

const WORDS = [
  ..." \n.,;=<+-/^_!|$%&'\\()[]{}0129xie",
  ...String.raw`\frac \sqrt \pm \text{ \cup \le \in \sin \arctan \ln \log_ \pi \binom \overline \approx \infty \sum \int \cdot \lfloor \{ \( \[ \\ \begin{pmatrix} ^{1400} 10^{999} 600! ^{-1} ^\circ`.split(
    " ",
  ),
  ...[" or ", " 000", "answer is ", "that x is "],
];

export default defineTarget({
  seeds: asSeeds([
    "\\boxed{\\frac{\\sqrt{2}}{2} + 3}",
    "The answer is $x^2 + 2x + 1$, since it expands.",
    "\\boxed{(3, 4] \\cup \\{7\\}}",
    "So \\( y = \\sin(2x) + e^{3i} \\)",
    "<answer>1 \\pm 2 \\text{ cm}, 3 < x \\le 4</answer>",
    "\\begin{pmatrix} 1 & 2 \\\\ 3 & 4 \\end{pmatrix}",
  ]),
  words: WORDS,
  // All but the last fit within the longest answer that it reads.
  mutate: degenerate(WORDS, [10, 30, 100, 900, 200_000]),
  quickCases: 100,
  run(folder) {
    const reply = replyIn(folder);
    for (const gold of ["\\frac{17}{3}", "y = 17x + 3"]) {
      assert.equal(Number(math({ reply, finished: true, gold }).score), 0);
    }
  },
});
