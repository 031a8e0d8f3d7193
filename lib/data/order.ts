/** The order in which a job takes its rows. */

import { deriveSeed, shuffled } from "../random.ts";
import { indicesBelow, picked, type Row, type Rows, rowAt } from "./rows.ts";

/** The row at each place. Every pass over the rows has its own shuffle. */
export function dataOrder<Item = Row>(
  rows: Rows<Item>,
  seed: number,
  shuffle = true,
): (place: number) => Item {
  let current = { pass: -1, rows };
  return (place) => {
    const pass = Math.floor(place / rows.length);
    if (shuffle && pass !== current.pass) {
      const indices = indicesBelow(rows.length);
      const order = shuffled(indices, deriveSeed(seed, "order", pass));
      current = { pass, rows: picked(rows, order) };
    }
    return rowAt(current.rows, place % rows.length);
  };
}
