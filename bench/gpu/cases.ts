/** Calls the engine's own programs once each, as sampling, learning and an update do. */

import { range } from "../../lib/arrays.ts";
import { LOGIT_ROWS } from "../../lib/engine/buckets.ts";
import { dropoutKeys } from "../../lib/engine/dropout.ts";
import type { MuonSettings } from "../../lib/engine/engine.ts";
import { tensorsOf } from "../../lib/engine/executor.ts";
import type { ModelOptions } from "../../lib/engine/model.ts";
import { adamWRule } from "../../lib/engine/optimizers/adamw.ts";
import { adamW8bitRule } from "../../lib/engine/optimizers/adamw-8bit.ts";
import { muonRule } from "../../lib/engine/optimizers/muon.ts";
import { programs } from "../../lib/engine/programs.ts";
import { type Tensor1D, tf } from "../../lib/engine/xla/tensorflow.ts";
import { optimizer } from "../../lib/job/sections/optimizer.ts";
import { PROJECTIONS } from "../../lib/model/architecture.ts";
import { SeededLayer } from "./layer.ts";
import type { Recorder } from "./recorder.ts";

interface Sizes {
  /** Of a micro-batch, which is one sequence. */
  rows: number;
  /** Of a decoding step, each with `context` tokens of its own. */
  replies: number;
  context: number;
}

interface Bench extends Sizes, ModelOptions {
  recorder: Recorder;
  layer: SeededLayer;
  run: ReturnType<typeof programs>;
}

const count = (value: number) => tf.scalar(value, "int32");
const integers = (length: number, value: (i: number) => number): Tensor1D =>
  tf.tensor1d(range(length).map(value), "int32");

export function recordCases(
  recorder: Recorder,
  options: ModelOptions,
  sizes: Sizes,
): void {
  const layer = new SeededLayer(
    recorder,
    options.architecture,
    options.precision,
  );
  const bench = {
    ...options,
    ...sizes,
    recorder,
    layer,
    run: programs(options),
  };
  for (const cases of [decoding, learning, head, updating]) cases(bench);
}

function decoding({
  recorder,
  layer,
  run,
  replies,
  context,
  architecture,
  ops,
}: Bench): void {
  const { hidden, kvHeads, headDim } = architecture;
  const slots = replies * context;
  const type = ops.cacheType(slots + 1, kvHeads, headDim);
  const x = layer.floats("decode.x", [replies, hidden]);
  const paths = {
    positions: integers(replies, () => context - 1),
    table: tf.reshape(
      integers(slots, (i) => 1 + i),
      [replies, context],
    ),
    slots: integers(replies, (row) => (row + 1) * context),
  };
  const angles = layer.angles("decode", replies, () => context - 1);
  const forms = { decode: layer.weights, "decode-nf4": layer.nf4 };
  for (const [name, weights] of Object.entries(forms)) {
    const cache = recorder.cell(`${name}.cache`, type, -3, 3);
    const layers = [{ weights, lora: layer.lora, cache }];
    const shared = { count: count(replies), angles, keys: { paths } };
    recorder.record(name, () => run.layers({ x, layers, ...shared }));
  }
}

function learning({ recorder, layer, run, rows, architecture }: Bench): void {
  const { weights, lora } = layer;
  const x = layer.floats("x", [rows, architecture.hidden]);
  const dy = layer.floats("dy", x.shape);
  const tree = {
    positions: integers(rows, (row) => row),
    ends: integers(rows, () => rows),
  };
  const angles = layer.angles("tree", rows, (row) => row);
  const shared = { count: count(rows), angles, keys: { tree } };
  const dropout = dropoutKeys(
    architecture,
    { rate: 0.1, seed: 0 },
    rows,
  )([...PROJECTIONS]);
  const forms = {
    lora: { weights },
    "nf4-dropout": { weights: layer.nf4, dropout },
  };
  for (const [name, own] of Object.entries(forms)) {
    const pass = recorder.record(`${name}-forward`, () =>
      run.layerPass({ x, lora }, { ...shared, ...own }),
    );
    recorder.record(`${name}-backward`, () => pass.backward(dy));
  }
  const pass = recorder.record("all-forward", () =>
    run.wholeLayerPass({ x, weights }, shared),
  );
  const totals = tensorsOf(weights).map(({ shape }, i) =>
    recorder.cell(`total.${i}`, { element: "f32", shape }, -1, 1),
  );
  recorder.record("all-backward", () => pass.accumulate(dy, totals));
}

function head({
  recorder,
  layer,
  run,
  replies,
  rows,
  architecture,
}: Bench): void {
  const { vocab, hidden } = architecture;
  // As sharp as a trained model's, or any rounding would draw another token.
  const weight = layer.matrix("head.weight", [vocab, hidden], 6);
  const head = { norm: layer.floats("head.norm", [hidden], 0.5, 1.5), weight };
  const tokens = (length: number) =>
    integers(length, (i) => (i * 7919) % vocab);
  const total = (name: string, shape: number[]) =>
    recorder.cell(name, { element: "f32", shape }, -0.01, 0.01);

  const each = (value: number) => tf.fill([replies], value);
  const draws = {
    count: count(replies),
    rows: integers(replies, (row) => row),
    uniforms: layer.floats("draw.uniforms", [replies], 0.01, 0.99),
    temperatures: each(1),
  };
  const seen = tf.reshape(tokens(replies * 512), [replies, 512]);
  const repetition = { penalties: each(1.2), seen };
  const filters = {
    topK: each(20),
    topP: each(0.9),
    minP: each(0.01),
    repetition,
  };
  const last = {
    x: layer.floats("draw.x", [replies, hidden]),
    head,
    count: draws.count,
  };
  recorder.record("draw", () => run.draw({ ...last, draws }));
  recorder.record("draw-filtered", () =>
    run.draw({ ...last, draws: { ...draws, ...filters } }),
  );

  const scored = {
    x: layer.floats("score.x", [LOGIT_ROWS, hidden]),
    head,
    count: count(LOGIT_ROWS),
    targets: recorder.literal("score.targets", tokens(LOGIT_ROWS)),
    temperature: tf.scalar(1),
  };
  recorder.record("score", () => run.score({ ...scored, slopes: true }));
  const slopes = layer.floats("score.upstream", [LOGIT_ROWS]);
  const upstream = { logprobs: slopes, entropies: slopes };
  const totals = {
    norm: total("head.norm.total", [hidden]),
    weight: total("head.total", weight.shape),
  };
  recorder.record("head-gradient", () =>
    run.headGradient({ ...scored, upstream, totals }),
  );

  const ids = tokens(rows);
  const dx = recorder.record("embed", () =>
    run.embed({ matrix: weight, ids, count: count(rows) }),
  );
  const sums = total("embedding.total", weight.shape);
  recorder.record("embedding-gradient", () =>
    run.embeddingGradient({ total: sums, ids, dx }),
  );
}

/** At a rate of 1, so that the step is not lost in the weights. */
function updating({
  recorder,
  layer,
  architecture,
  executor,
  ops,
}: Bench): void {
  const { mlp, hidden } = architecture;
  // A layer's largest matrix, but large enough to have 8-bit moments.
  const shape: [number, number] = [Math.max(mlp, 512), hidden];
  const parameter = { name: "gate", shape, matrices: [shape], decays: true };
  const step = { update: 10, learningRate: 1, clip: 1, decay: 1 };
  const weights = layer.floats("update.weights", shape, -0.01, 0.01);
  const gradient = layer.floats("update.gradient", shape);
  const firstMoments = layer.floats("update.first", shape);
  const secondMoments = layer.floats("update.second", shape, 0.1, 1);
  const moments = { betas: [0.9, 0.999] as [number, number], epsilon: 1e-8 };
  const given = <State>(state: State) => ({ weights, gradient, state });
  recorder.record("adamw", () =>
    adamWRule(executor)(
      parameter,
      given({ firstMoments, secondMoments }),
      moments,
      step,
    ),
  );

  const blocks = Math.ceil(weights.size / 256);
  const codes = (name: string) =>
    recorder.seeded(name, { element: "u8", shape: [blocks, 256] }, 0, 255);
  const packed = {
    firstCodes: codes("update.firstCodes"),
    firstScales: layer.floats("update.firstScales", [blocks, 1], 0.1, 1),
    secondCodes: codes("update.secondCodes"),
    secondScales: layer.floats("update.secondScales", [blocks, 1], 0.1, 1),
  };
  recorder.record("adamw8bit", () =>
    adamW8bitRule(executor)(parameter, given(packed), moments, step),
  );

  const muon = optimizer.parse({ type: "muon" }) as MuonSettings;
  recorder.record("muon", () =>
    muonRule(executor, ops)(
      parameter,
      given({ momentum: firstMoments }),
      muon,
      step,
    ),
  );
}
