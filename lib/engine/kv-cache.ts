/** The sampler's side of the device: a KV cache, and one step of decoding over it. */

import { at } from "../arrays.ts";
import { CohortError } from "../errors.ts";
import { bucket, paddedFloats, paddedIntegers } from "./buckets.ts";
import { type Cell, tidy } from "./executor.ts";
import type { Model, Policy } from "./model.ts";
import type { Paths } from "./primitives/primitives.ts";
import type { TokenNode } from "./token-trie.ts";
import { type Tensor, tf } from "./xla/tensorflow.ts";

export interface Draw {
  /** The row whose next token is drawn. */
  row: number;
  uniform: number;
  temperature: number;
}

export class KvCache {
  readonly tokens: number;
  readonly #model: Model;
  readonly #layers: { cell: Cell; dispose(): void }[] = [];

  constructor(model: Model, tokens: number) {
    const { architecture, executor, ops } = model.options;
    const type = ops.cacheType(
      tokens + 1,
      architecture.kvHeads,
      architecture.headDim,
    );
    this.tokens = tokens;
    this.#model = model;
    try {
      for (const _ of model.weights.layers)
        this.#layers.push(executor.cell(type));
    } catch (error) {
      this.dispose();
      throw error;
    }
  }

  /**
   * Runs `nodes` through the model and into the cache, then draws next tokens.
   * Each node's ancestors must be cached already or among the nodes.
   */
  advance(
    policy: Policy,
    nodes: TokenNode[],
    draws: Draw[],
  ): { id: number; logprob: number }[] {
    const model = this.#model;
    const positions = nodes.map((node) => node.position);
    const headRows = [...new Set(draws.map((draw) => draw.row))];
    model.record("sampled", {
      positions,
      headRows: headRows.length,
      adapterSize: policy.size,
      backward: false,
    });
    return tidy(() => {
      const rows = this.#bucket(nodes.length);
      const { x, count, angles } = model.embed(
        nodes.map((node) => node.id),
        positions,
        rows,
      );
      const paths = this.#paths(nodes, rows);
      const hidden = model.forward(x, policy, (layer) => ({
        count,
        angles,
        keys: { cache: at(this.#layers, layer).cell, paths },
      }));
      return draws.length > 0 ? this.#draw(hidden, headRows, draws) : [];
    });
  }

  dispose(): void {
    for (const layer of this.#layers) layer.dispose();
  }

  #bucket(rows: number): number {
    return this.#model.options.ops.allNative
      ? bucket(rows, 16, 4)
      : bucket(rows, 8);
  }

  #paths(nodes: TokenNode[], rows: number): Paths {
    const positions = nodes.map((node) => node.position);
    const length = Math.max(...positions) + 1;
    const longest = this.#model.options.ops.allNative
      ? bucket(length, 512, 4)
      : bucket(length, 64);
    const table = new Int32Array(rows * longest);
    nodes.forEach((tip, row) => {
      for (let node: TokenNode | null = tip; node; node = node.parent) {
        table[row * longest + node.position] = node.slot;
      }
    });
    return {
      positions: paddedIntegers(positions, rows),
      table: tf.tensor2d(table, [rows, longest], "int32"),
      slots: paddedIntegers(
        nodes.map((node) => node.slot),
        rows,
      ),
    };
  }

  #draw(
    hidden: Tensor,
    headRows: number[],
    draws: Draw[],
  ): { id: number; logprob: number }[] {
    const model = this.#model;
    const size = this.#bucket(draws.length);
    const result = model.run.draw({
      x: tf.gather(hidden, paddedIntegers(headRows, size)),
      head: model.weights.head,
      count: tf.scalar(headRows.length, "int32"),
      draws: {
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
          draws.map((draw) => draw.temperature),
          size,
        ),
      },
    });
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
}
