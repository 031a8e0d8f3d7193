/** The sampler's side of the device: a KV cache, and one step of decoding over it. */

import { range } from "../arrays.ts";
import {
  type Draw,
  type DrawnToken,
  drawnTokens,
  drawTensors,
} from "./draws.ts";
import { type Cell, tidy } from "./executor.ts";
import type { Model, Policy } from "./model.ts";
import { paddedIntegers } from "./padding.ts";
import type { Paths } from "./primitives/primitives.ts";
import type { TokenNode } from "./token-trie.ts";
import { type Tensor, tf } from "./xla/tensorflow.ts";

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
      for (const _ of range(architecture.layers))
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
  advance(policy: Policy, nodes: TokenNode[], draws: Draw[]): DrawnToken[] {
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
      const rows = model.options.ops.buckets.rows(nodes.length);
      const { x, count, angles } = model.embed(
        nodes.map((node) => node.id),
        positions,
        rows,
        policy,
      );
      const paths = this.#paths(nodes, rows);
      const caches = this.#layers.map(({ cell }) => cell);
      const context = { count, angles, keys: { paths } };
      const hidden = model.forward(x, policy, context, caches);
      return draws.length > 0
        ? this.#draw(policy, hidden, headRows, draws)
        : [];
    });
  }

  dispose(): void {
    for (const layer of this.#layers) layer.dispose();
  }

  #paths(nodes: TokenNode[], rows: number): Paths {
    const positions = nodes.map((node) => node.position);
    const length = Math.max(...positions) + 1;
    const longest = this.#model.options.ops.buckets.context(length);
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
    policy: Policy,
    hidden: Tensor,
    headRows: number[],
    draws: Draw[],
  ): DrawnToken[] {
    const model = this.#model;
    const size = model.options.ops.buckets.rows(draws.length);
    const result = model.run.draw({
      x: tf.gather(hidden, paddedIntegers(headRows, size)),
      head: model.weightsOf(policy).head,
      count: tf.scalar(headRows.length, "int32"),
      draws: drawTensors(draws, headRows, size),
    });
    return drawnTokens(result, draws);
  }
}
