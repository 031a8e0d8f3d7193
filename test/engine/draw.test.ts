import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { range, sum } from "../../lib/arrays.ts";
import { drawnTokens, drawTensors } from "../../lib/engine/draws.ts";
import { choosePrimitives } from "../../lib/engine/primitives/choose.ts";
import { Compiler } from "../../lib/engine/xla/compiler.ts";
import { tf } from "../../lib/engine/xla/tensorflow.ts";
import { randomStream } from "../../lib/random.ts";
import { KERNELS } from "./harness.ts";

const oracle = JSON.parse(
  readFileSync("test/fixtures/oracle/sampling.json", "utf8"),
);
/** Every call has this shape and every filter, so each path compiles once. */
const DRAWS = 300;
const VOCAB = oracle.logits.length;
const LAST = 1 - 2 ** -24;
const ALL_ON = { topK: 2, topP: 0.5, minP: 0.5, repetitionPenalty: 2 };

const padded = (logits) => range(VOCAB).map((id) => logits[id] ?? -1000);

/** A uniform just inside each end of each token's share, and the tokens. */
function probesOf(kept, probabilities) {
  let total = 0;
  const whole = sum(probabilities);
  return kept.flatMap((id, i) => {
    const share = probabilities[i] / whole;
    total += share;
    return [0.98, 0.02].map((part) => ({ id, uniform: total - part * share }));
  });
}

describe.each(KERNELS)("filters, with kernels: %s", (kernels) => {
  const ops = choosePrimitives(kernels, "bf16");
  const program = new Compiler().program(({ logits, draws }) =>
    ops.draw(logits, draws),
  );
  function draw(logits, settings, uniforms, seen = [0]) {
    const one = (uniform, settings) => ({
      row: 0,
      uniform,
      settings: { temperature: 1, ...settings },
      seen: new Set(seen),
    });
    const draws = uniforms.map((uniform) => one(uniform, settings));
    return tf.tidy(() => {
      const result = program({
        logits: tf.tensor2d([padded(logits)]),
        draws: drawTensors([...draws, one(0, ALL_ON)], [0], DRAWS),
      });
      return drawnTokens(result, draws);
    });
  }
  const ids = (...call) => draw(...call).map(({ id }) => id);

  test.each(oracle.cases)(
    "keeps the tokens and the odds that transformers does: $settings",
    ({ settings, kept, probabilities }) => {
      const probes = [
        { id: kept[0], uniform: 0 },
        ...probesOf(kept, probabilities),
        { id: kept.at(-1), uniform: LAST },
      ];
      const uniforms = probes.map(({ uniform }) => uniform);
      const drawn = draw(oracle.logits, settings, uniforms, oracle.seen);
      expect(drawn.map(({ id }) => id)).toEqual(probes.map(({ id }) => id));

      const scaled = oracle.logits.map((logit) => logit / settings.temperature);
      const logTotal = Math.log(sum(scaled.map(Math.exp)));
      for (const { id, logprob } of drawn) {
        expect(logprob).toBeCloseTo(scaled[id] - logTotal, 4);
      }
    },
  );

  test("under top-k 2, a token of probability 0.5 reports 0.5, not 0.625", () => {
    const logits = [0.5, 0.3, 0.15, 0.05].map(Math.log);
    const drawn = draw(logits, { topK: 2 }, [0.62, 0.63, LAST]);
    expect(drawn.map(({ id }) => id)).toEqual([0, 1, 1]);
    expect(Math.exp(drawn[0].logprob)).toBeCloseTo(0.5, 6);
    expect(Math.exp(drawn[1].logprob)).toBeCloseTo(0.3, 6);
  });

  test("logits 2 and 0 at temperature 0.5 give -0.01815, whatever is on", () => {
    const settings = { temperature: 0.5, ...ALL_ON };
    const [{ id, logprob }] = draw([2, 0], settings, [0.9]);
    expect(id).toBe(0);
    expect(logprob).toBeCloseTo(-0.01815, 5);
  });

  test.each([{ topK: 2 }, { topP: 0.6 }, { minP: Math.exp(-1.001) }])(
    "tokens that tie at the border all stay: %o",
    (settings) => {
      const drawn = ids([-5, 1, 2, 1, 1, -5], settings, [0, 0.4, 0.7, LAST]);
      expect(drawn).toEqual([1, 2, 3, 4]);
    },
  );

  test("greedy decoding heeds the penalty, and reports the plain log-prob", () => {
    const settings = { temperature: 0, ...ALL_ON };
    const [{ id, logprob }] = draw([3, 2], settings, [0.99], [0]);
    expect(id).toBe(1);
    expect(logprob).toBeCloseTo(-Math.log(1 + Math.E), 5);
  });

  test("logits that are not finite are reported", () => {
    expect(() => draw([1, Number.NaN, 0], ALL_ON, [0.5])).toThrow("not finite");
  });

  test.each(range(6))(
    "agrees with a sort of the whole row, for random settings %i",
    (seed) => {
      const random = randomStream(seed);
      const logits = range(VOCAB).map(() => Math.fround(9 * random() ** 6));
      const settings = {
        topK: seed % 2 ? 0 : 1 + Math.floor(80 * random()),
        topP: seed % 3 === 2 ? 1 : random(),
        minP: 0.002 + random() / 50,
      };
      const weight = (id) => Math.exp(logits[id]);
      const ranked = range(VOCAB)
        .sort((a, b) => logits[b] - logits[a])
        .slice(0, settings.topK || VOCAB);
      const upTo = (rank) => sum(ranked.slice(0, rank).map(weight));
      const kept = ranked
        .filter((_, rank) => upTo(rank) < settings.topP * upTo(VOCAB))
        .filter((id) => weight(id) >= settings.minP * weight(ranked[0]))
        .sort((a, b) => a - b);
      const probes = probesOf(kept, kept.map(weight));
      const uniforms = probes.map(({ uniform }) => uniform);
      expect(ids(logits, settings, uniforms)).toEqual(
        probes.map(({ id }) => id),
      );
    },
  );
});
