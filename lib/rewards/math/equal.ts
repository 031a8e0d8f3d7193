/** Whether two answers say the same thing. */

import { at } from "../../arrays.ts";
import { equalExpressions, proportional } from "./expressions.ts";
import { type Shape, textOf } from "./structure.ts";

type Of<Kind> = Shape & { kind: Kind };

export function equal(a: Shape, b: Shape): boolean {
  return asGiven(a, b) || asGiven(b, a);
}

/** Each rule for two different kinds is written for one order of them. */
function asGiven(a: Shape, b: Shape): boolean {
  switch (a.kind) {
    case "expression":
      return b.kind === "expression" && equalValues(a, b);
    case "text":
      if (b.kind === "expression") return a.text === textOf(b.latex).text;
      return b.kind === "text" && a.text === b.text;
    case "sequence":
      return (
        b.kind === "sequence" &&
        a.brackets === b.brackets &&
        inOrder(a.items, b.items)
      );
    case "union":
      return b.kind === "union" && inAnyOrder(a.items, b.items);
    case "set":
      if (b.kind === "set") return inAnyOrder(a.items, b.items);
      if (a.items.length === 1) return equal(at(a.items, 0), b);
      return b.kind === "sequence" && isPoint(a.items, b);
    case "named":
      if (b.kind === "relation") return false;
      if (b.kind !== "named") return equal(a.value, b);
      if (a.name === b.name) return equal(a.value, b.value);
      return sameRelation(relationOf(a), relationOf(b));
    case "relation":
      if (b.kind === "expression") return isWorking(a, b);
      return sameRelation(a, relationOf(b));
  }
}

/** A base or a percent sign may be left out, and 50% is also 0.5. */
function equalValues(a: Of<"expression">, b: Of<"expression">): boolean {
  if (a.base || b.base) {
    return a.latex === b.latex && (a.base ?? b.base) === (b.base ?? a.base);
  }
  if (equalExpressions(a.latex, b.latex)) return true;
  const share = `\\frac{${a.latex}}{100}`;
  return Boolean(a.percent && !b.percent) && equalExpressions(share, b.latex);
}

function inOrder(a: Shape[], b: Shape[]): boolean {
  return a.length === b.length && a.every((item, i) => equal(item, at(b, i)));
}

function inAnyOrder(a: Shape[], b: Shape[]): boolean {
  if (a.length !== b.length) return false;
  const unmatched = [...b];
  return a.every((item) => {
    const place = unmatched.findIndex((other) => equal(item, other));
    return place >= 0 && unmatched.splice(place, 1);
  });
}

/** `y = 2, x = 1` is the point (1, 2). */
function isPoint(items: Shape[], point: Of<"sequence">): boolean {
  const named = items
    .filter((item) => item.kind === "named")
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  const names = new Set(named.map(({ name }) => name));
  const distinct = names.size === items.length;
  return distinct && point.brackets === "()" && inOrder(named, point.items);
}

/** `2 + 3 = 5` answers 5, and `x + 3 = 5` does not. */
function isWorking(a: Of<"relation">, b: Of<"expression">): boolean {
  const sides = [a.right, a.left];
  return (
    a.sign === "=" && sides.every((side) => equalExpressions(side, b.latex))
  );
}

function relationOf(shape: Shape): Of<"relation"> | null {
  if (shape.kind === "relation") return shape;
  if (shape.kind !== "named" || shape.value.kind !== "expression") return null;
  const { name: left, value } = shape;
  return { kind: "relation", sign: "=", left, right: value.latex };
}

function sameRelation(
  a: Of<"relation"> | null,
  b: Of<"relation"> | null,
): boolean {
  if (!a || !b || a.sign !== b.sign) return false;
  const [x = "", y = ""] = [a, b].map(
    ({ left, right }) => `${left}-(${right})`,
  );
  return x === y || proportional(x, y, a.sign === "<" || a.sign === "\\le");
}
