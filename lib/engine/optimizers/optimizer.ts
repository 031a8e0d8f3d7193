/** Updates a list of tensors, one at a time, so that little memory is needed twice. */

import { at, sum } from "../../arrays.ts";
import { dispose, tidy } from "../executor.ts";
import type { Model } from "../model.ts";
import { perModel } from "../trained/programs.ts";
import { type Tensor, tf } from "../xla/tensorflow.ts";
import { adamWRule } from "./adamw.ts";
import { adamW8bitRule } from "./adamw-8bit.ts";
import { muonRule } from "./muon.ts";
import type { Parameter, Rule, RuleState, Updated } from "./rule.ts";
import type { OptimizerSettings } from "./settings.ts";

export interface OptimizerState {
  /** Updates applied so far, for bias correction. */
  updates: number;
  /** For each parameter. The first update makes it, to suit its settings. */
  tensors: (RuleState | undefined)[];
}

export interface UpdateResult {
  /** Before clipping. */
  gradNorm: number;
  applied: boolean;
}

const programsOf = perModel(({ executor, ops }) => ({
  sumOfSquares: executor.program(ops.sumOfSquares),
  adamw: adamWRule(executor, ops.adamW),
  adamw8bit: adamW8bitRule(executor),
  muon: muonRule(executor, ops),
}));

export class Optimizer {
  readonly state: OptimizerState;
  readonly #programs: ReturnType<typeof programsOf>;
  readonly #parameters: Parameter[];

  constructor(
    model: Model,
    parameters: Parameter[],
    state: OptimizerState = { updates: 0, tensors: [] },
  ) {
    this.#programs = programsOf(model);
    this.#parameters = parameters;
    this.state = state;
  }

  /**
   * Replaces each of `weights`, unless the gradient's norm is not finite. Whatever
   * `gradientOf` gives is disposed of.
   */
  update(
    weights: Tensor[],
    gradientOf: (index: number) => Tensor,
    settings: OptimizerSettings,
    rateShare: number,
  ): UpdateResult {
    const squareOf = (_: Tensor, index: number): Tensor =>
      tidy(() => this.#programs.sumOfSquares(gradientOf(index)));
    // The update's only read from the device.
    const squares = tidy(() => tf.stack(weights.map(squareOf)).dataSync());
    const gradNorm = Math.sqrt(sum([...squares]));
    if (!Number.isFinite(gradNorm)) return { gradNorm, applied: false };

    const { state } = this;
    const limit = settings.maxGradNorm ?? Infinity;
    const clip = Math.min(1, limit / (gradNorm + 1e-6));
    const update = ++state.updates;
    this.#parameters.forEach((parameter, index) => {
      const old = { weights: at(weights, index), state: state.tensors[index] };
      const apply = <Settings>(
        rule: Rule<Settings>,
        own: Settings,
        peakRate: number,
      ): Updated => {
        const learningRate = peakRate * rateShare;
        const decay = parameter.decays
          ? 1 - learningRate * settings.weightDecay
          : 1;
        const tensors = { ...old, gradient: gradientOf(index) };
        return rule(parameter, tensors, own, {
          update,
          learningRate,
          clip,
          decay,
        });
      };
      const next = tidy(() => this.#byRule(parameter, settings, apply));
      dispose(old);
      weights[index] = next.weights;
      state.tensors[index] = next.state;
    });
    return { gradNorm, applied: true };
  }

  dispose(): void {
    dispose(this.state);
  }

  #byRule(
    { matrices }: Parameter,
    settings: OptimizerSettings,
    apply: <S>(rule: Rule<S>, settings: S, peakRate: number) => Updated,
  ): Updated {
    const rules = this.#programs;
    const { learningRate } = settings;
    if (settings.type !== "muon") {
      return apply(rules[settings.type ?? "adamw"], settings, learningRate);
    }
    const { adamw } = settings;
    return matrices.length > 0
      ? apply(rules.muon, settings, learningRate)
      : apply(rules.adamw, adamw, adamw.learningRate ?? learningRate);
  }
}
