/** Seeded weights for one layer, at sizes that keep its activations near 1. */

import { range } from "../../lib/arrays.ts";
import type { LayerLora, LayerWeights } from "../../lib/engine/decoder.ts";
import type { Precision } from "../../lib/engine/engine.ts";
import type { Nf4Matrix } from "../../lib/engine/primitives/nf4.ts";
import type { Angles } from "../../lib/engine/primitives/primitives.ts";
import { type Tensor, tf } from "../../lib/engine/xla/tensorflow.ts";
import {
  type Architecture,
  layerNorms,
  PROJECTIONS,
  type Projection,
  projectionShape,
} from "../../lib/model/architecture.ts";
import { BLOCK, GROUP } from "../../lib/model/nf4.ts";
import type { Recorder } from "./recorder.ts";

const RANK = 16;
/** NF4's 16 levels, 256 steps and one offset. */
const NF4_TABLES = 273;

export class SeededLayer {
  readonly weights: LayerWeights;
  readonly nf4: LayerWeights;
  readonly lora: LayerLora;
  readonly #recorder: Recorder;
  readonly #architecture: Architecture;
  readonly #element: "bf16" | "f32";

  constructor(
    recorder: Recorder,
    architecture: Architecture,
    precision: Precision,
  ) {
    this.#recorder = recorder;
    this.#architecture = architecture;
    this.#element = precision === "bf16" ? "bf16" : "f32";
    const each = <T>(make: (name: Projection, shape: [number, number]) => T) =>
      Object.fromEntries(
        PROJECTIONS.map((name) => [
          name,
          make(name, projectionShape(architecture, name)),
        ]),
      ) as Record<Projection, T>;
    const linears = each((name, shape) => ({
      weight: this.matrix(`${name}.weight`, shape),
      bias: architecture.biased.includes(name)
        ? this.floats(`${name}.bias`, [shape[0]])
        : undefined,
    }));
    const norms = Object.fromEntries(
      layerNorms(architecture, 0).map(([role, { shape }]) => [
        role,
        this.floats(role, shape, 0.5, 1.5),
      ]),
    ) as Pick<LayerWeights, "attentionNorm" | "mlpNorm">;
    this.weights = { ...linears, ...norms };
    this.nf4 = {
      ...each((name, shape) => ({
        ...linears[name],
        weight: this.#nf4(name, shape),
      })),
      ...norms,
    };
    this.lora = each((name, [outputs, inputs]) => ({
      a: this.matrix(`${name}.a`, [RANK, inputs]),
      b: this.matrix(`${name}.b`, [outputs, RANK], 0.3),
    }));
  }

  floats(name: string, shape: number[], low = -1, high = 1): Tensor {
    return this.#recorder.seeded(name, { element: "f32", shape }, low, high);
  }

  matrix(name: string, shape: [number, number], gain = 1): Tensor {
    const most = gain * Math.sqrt(3 / shape[1]);
    return this.#recorder.seeded(
      name,
      { element: this.#element, shape },
      -most,
      most,
    );
  }

  /** Of rows that are at these positions. */
  angles(
    name: string,
    rows: number,
    position: (row: number) => number,
  ): Angles {
    const { ropeFrequencies } = this.#architecture;
    const table = (turn: "cos" | "sin"): Tensor =>
      this.#recorder.literal(
        `${name}.${turn}`,
        tf.tensor2d(
          range(rows).map((row) =>
            ropeFrequencies.map((frequency) =>
              Math[turn](position(row) * frequency),
            ),
          ),
        ),
      );
    return { cos: table("cos"), sin: table("sin") };
  }

  /** Its tables are noise too, which the program cannot tell. */
  #nf4(name: string, shape: [number, number]): Nf4Matrix {
    const count = Math.ceil((shape[0] * shape[1]) / BLOCK);
    const type = { element: "u8" as const, shape: [count, BLOCK / 2 + 1] };
    const most = (9 / shape[1]) ** 0.25;
    const size = NF4_TABLES + Math.ceil(count / GROUP);
    return {
      shape,
      blocks: this.#recorder.seeded(`${name}.blocks`, type, 0, 255),
      scales: this.floats(`${name}.scales`, [size], -most, most),
    };
  }
}
