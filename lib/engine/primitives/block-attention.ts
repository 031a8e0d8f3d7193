/**
 * Attention a block at a time, so that its memory is linear in the length. No
 * score outlives its block: the backward pass computes them again.
 */

import { at } from "../../arrays.ts";
import { ATTENTION_BLOCK } from "../buckets.ts";
import type { Cell } from "../executor.ts";
import { scan } from "../xla/scan.ts";
import { type Tensor, tf } from "../xla/tensorflow.ts";
import { markCostly } from "../xla/tracer.ts";
import { withGradient } from "./call.ts";
import type { Heads, Paths, Tree } from "./primitives.ts";
import { column, indices, rowsOf, widthOf } from "./rows.ts";

/** Rounds a product's operand to the engine's precision. */
type Narrow = (x: Tensor) => Tensor;

const HIDDEN = -1e30;

/** The engine's own lengths are multiples of `ATTENTION_BLOCK`. */
function blockCount(length: number): number {
  let count = Math.ceil(length / ATTENTION_BLOCK);
  while (length % count !== 0) count++;
  return count;
}

/** q is [..., queries, headDim], and k is [..., keys, headDim]. */
function scores(q: Tensor, k: Tensor, visible: Tensor): Tensor {
  const scale = 1 / Math.sqrt(at(q.shape, q.rank - 1));
  const hidden = tf.mul(tf.cast(tf.logicalNot(visible), "float32"), HIDDEN);
  return tf.add(tf.mul(tf.matMul(q, k, false, true), scale), hidden);
}

/** Each block of queries meets all the keys. */
export function attendTreeInBlocks(
  { q, k, v, headDim }: Heads,
  { ends }: Tree,
  narrow: Narrow,
): Tensor {
  const [rows, kvHeads] = [rowsOf(q), widthOf(k) / headDim];
  const [group, blocks] = [widthOf(q) / widthOf(k), blockCount(rows)];
  // [blocks, KV heads, a block's rows × the heads that share one, headDim]
  const byHead = (x: Tensor, count: number): Tensor => {
    const parts = tf.reshape(narrow(x), [count, rows / count, kvHeads, -1]);
    const moved = tf.transpose(parts, [0, 2, 1, 3]);
    return tf.reshape(moved, [count, kvHeads, -1, headDim]);
  };
  const byRow = (x: Tensor, count: number): Tensor => {
    const parts = tf.reshape(x, [count, kvHeads, rows / count, -1]);
    return tf.reshape(tf.transpose(parts, [0, 2, 1, 3]), [rows, -1]);
  };
  const whole = (x: Tensor): Tensor =>
    tf.reshape(byHead(x, 1), [kvHeads, rows, headDim]);
  const rowOfQuery = tf.add(
    column(indices(rows)),
    tf.zeros([1, group], "int32"),
  );
  const over = {
    q: byHead(q, blocks),
    row: tf.reshape(rowOfQuery, [blocks, -1, 1]),
  };
  const fixed = { k: whole(k), v: whole(v), ends };

  function weights(block: typeof over, keys: typeof fixed): Tensor {
    const visible = tf.logicalAnd(
      tf.lessEqual(indices(rows), block.row),
      tf.less(block.row, keys.ends),
    );
    const all = scores(block.q, keys.k, visible);
    const raised = tf.exp(tf.sub(all, tf.max(all, -1, true)));
    return tf.div(raised, tf.sum(raised, -1, true));
  }

  function backward(dy: Tensor): Tensor[] {
    const zeros = tf.fill(fixed.k.shape, 0);
    const { carried, stacked: dq } = scan(
      {
        over: { ...over, dy: byHead(dy, blocks) },
        fixed,
        carried: { dk: zeros, dv: zeros },
      },
      (block, keys, { dk, dv }) => {
        const p = weights(block, keys);
        const dp = tf.matMul(block.dy, keys.v, false, true);
        const centred = tf.sub(dp, tf.sum(tf.mul(p, dp), -1, true));
        const ds = tf.mul(tf.mul(p, centred), 1 / Math.sqrt(headDim));
        return {
          carried: {
            dk: tf.add(dk, tf.matMul(ds, block.q, true)),
            dv: tf.add(dv, tf.matMul(p, block.dy, true)),
          },
          stacked: tf.matMul(ds, keys.k),
        };
      },
    );
    return [byRow(dq, blocks), byRow(carried.dk, 1), byRow(carried.dv, 1)];
  }

  const { stacked } = scan({ over, fixed, carried: null }, (block, keys) => ({
    carried: null,
    stacked: tf.matMul(weights(block, keys), keys.v),
  }));
  return withGradient(markCostly(byRow(stacked, blocks)), [q, k, v], backward);
}

/** Each row gathers a block of its context at a time, under a running softmax. */
export function attendCacheInBlocks(
  { q, k, v, headDim }: Heads,
  cache: Cell,
  { positions, table, slots }: Paths,
  narrow: Narrow,
): Tensor {
  const [rows, longest] = [rowsOf(table), widthOf(table)];
  const blocks = blockCount(longest);
  cache.value = tf.tensorScatterUpdate(
    cache.value,
    column(slots),
    tf.concat([k, v], 1),
  );
  const shape = [rows, widthOf(k) / headDim, widthOf(q) / widthOf(k)];
  const { carried } = scan(
    {
      over: {
        slots: tf.transpose(tf.reshape(table, [rows, blocks, -1]), [1, 0, 2]),
        positions: tf.reshape(indices(longest), [blocks, -1]),
      },
      fixed: {
        cached: cache.value,
        queries: tf.reshape(narrow(q), [...shape, headDim]),
        own: tf.reshape(positions, [rows, 1, 1, 1]),
      },
      carried: {
        top: tf.fill([...shape, 1], HIDDEN) as Tensor,
        total: tf.fill([...shape, 1], 0) as Tensor,
        mixed: tf.fill([...shape, headDim], 0) as Tensor,
      },
    },
    (block, { cached, queries, own }, old) => {
      const context = tf.reshape(narrow(tf.gather(cached, block.slots)), [
        ...block.slots.shape,
        -1,
        headDim,
      ]);
      const halves = tf.split(tf.transpose(context, [0, 2, 1, 3]), 2, 1);
      const visible = tf.lessEqual(block.positions, own);
      const all = scores(queries, at(halves, 0), visible);
      const top = tf.maximum(old.top, tf.max(all, -1, true));
      const raised = tf.exp(tf.sub(all, top));
      const onto = (before: Tensor, added: Tensor): Tensor =>
        tf.add(tf.mul(before, tf.exp(tf.sub(old.top, top))), added);
      const total = onto(old.total, tf.sum(raised, -1, true));
      const mixed = onto(old.mixed, tf.matMul(raised, at(halves, 1)));
      return { carried: { top, total, mixed }, stacked: null };
    },
  );
  return tf.reshape(tf.div(carried.mixed, carried.total), q.shape);
}
