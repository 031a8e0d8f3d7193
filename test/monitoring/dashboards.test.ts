import { expect, test } from "vitest";
import { DASHBOARDS } from "../../monitoring/grafana/boards.ts";

const boards = Object.entries(DASHBOARDS);

test.each(boards)("%s.json is current (npm run dashboards)", (name, board) =>
  expect(`${JSON.stringify(board, null, 2)}\n`).toMatchFileSnapshot(
    `../../monitoring/grafana/dashboards/${name}.json`,
  ),
);

test.each(boards)("no two panels of %s overlap", (_, { panels }) => {
  const cells = panels.flatMap(({ gridPos: { x, y, w, h } }) =>
    Array.from({ length: w * h }, (_, i) => [
      x + (i % w),
      y + Math.floor(i / w),
    ]),
  );
  expect(Math.max(...cells.map(([x]) => x))).toBe(23);
  expect(new Set(cells.map(String)).size).toBe(cells.length);
});
