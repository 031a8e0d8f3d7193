/** The order in which a job takes its rows. */

import { at } from "../arrays.ts";
import { deriveSeed, shuffled } from "../random.ts";
import type { Row } from "./dataset.ts";

/** The row at each place. Every pass over the rows has its own shuffle. */
export function dataOrder(rows: Row[], seed: number): (place: number) => Row {
  let current = { pass: -1, rows };
  return (place) => {
    const pass = Math.floor(place / rows.length);
    if (pass !== current.pass) {
      current = { pass, rows: shuffled(rows, deriveSeed(seed, "order", pass)) };
    }
    return at(current.rows, place % rows.length);
  };
}
