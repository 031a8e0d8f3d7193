import fc from "fast-check";
import { expect, test } from "vitest";
import { range, sum } from "../../lib/arrays.ts";
import { packSequences } from "../../lib/engine/prefix-tree.ts";

// Three token ids make shared prefixes common.
const sequences = fc.array(
  fc
    .array(fc.tuple(fc.nat(2), fc.nat(1)), { minLength: 1, maxLength: 12 })
    .map((tokens) => ({
      ids: tokens.map(([id]) => id),
      mask: tokens.map(([, wanted], i) => (i === 0 ? 0 : wanted)),
    })),
  { maxLength: 14 },
);
const masked = ({ mask }) => range(mask.length).filter((i) => mask[i] === 1);

test("every masked token is predicted once, from exactly the tokens before it", () => {
  const property = fc.property(
    sequences,
    fc.integer({ min: 1, max: 40 }),
    (sequences, maxRows) => {
      const found = sequences.map(() => []);
      for (const tree of packSequences(sequences, maxRows)) {
        if (tree.members.length > 1)
          expect(tree.ids.length).toBeLessThanOrEqual(maxRows);
        for (const { index, edges } of tree.members) {
          for (const edge of edges) {
            const row = tree.edges.rows[edge];
            const visible = range(row + 1).filter(
              (other) => tree.ends[other] > row,
            );
            expect(visible.map((other) => tree.positions[other])).toEqual(
              range(visible.length),
            );
            found[index].push([
              ...visible.map((other) => tree.ids[other]),
              tree.edges.targets[edge],
            ]);
          }
        }
      }
      expect(found).toEqual(
        sequences.map((sequence) =>
          masked(sequence).map((i) => sequence.ids.slice(0, i + 1)),
        ),
      );
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("with room for all, each distinct prefix is one row", () => {
  const property = fc.property(sequences, (sequences) => {
    const prefixes = sequences.flatMap(({ ids, mask }) =>
      range(Math.max(0, mask.lastIndexOf(1))).map((i) =>
        ids.slice(0, i + 1).join(),
      ),
    );
    const rows = packSequences(sequences, 1000).map((tree) => tree.ids.length);
    expect(sum(rows)).toBe(new Set(prefixes).size);
  });
  fc.assert(property, { seed: 2, numRuns: 300 });
});

test("micro-batches are cut between groups, so that no prompt is computed twice", () => {
  const groups = range(3).flatMap((group) =>
    range(4).map((reply) => ({
      ids: [...Array(50).fill(group), ...Array(11).fill(10 + reply)],
      mask: [...Array(50).fill(0), ...Array(11).fill(1)],
    })),
  );
  expect(packSequences(groups, 160).map((tree) => tree.ids.length)).toEqual([
    90, 90, 90,
  ]);
});

test("a group stays whole past the usual size, rather than repeat a long prompt", () => {
  const group = range(8).map((reply) => ({
    ids: [...Array(1000).fill(0), ...Array(65).fill(1 + reply)],
    mask: [...Array(1000).fill(0), ...Array(65).fill(1)],
  }));
  expect(packSequences(group, 2600).map((tree) => tree.ids.length)).toEqual([
    1000 + 8 * 64,
  ]);
});

test("a mask that wants the first token is refused", () => {
  expect(() => packSequences([{ ids: [1, 2], mask: [1, 1] }], 10)).toThrow(
    "starts with 0",
  );
});
