/** Pages of a list, newest first. Adding or deleting items repeats or skips no other. */

import type { Page, PageQuery } from "../../lib/api/schemas.ts";
import { invalid, type Refusal } from "./refusals.ts";

const CURSOR = /^\d{4}-\S+Z \S+$/;

export function newestFirst<Item extends { id: string; createdAt: string }>(
  all: Item[],
  { limit, cursor }: PageQuery & { limit: number },
): Page<Item> {
  const keyOf = ({ createdAt, id }: Item): string => `${createdAt} ${id}`;
  const last = Buffer.from(cursor ?? "", "base64url").toString();
  if (cursor !== undefined && !CURSOR.test(last)) throw badCursor();
  const rest = all
    .filter((item) => cursor === undefined || keyOf(item) < last)
    .sort((a, b) => (keyOf(a) < keyOf(b) ? 1 : -1));
  const end = rest.length > limit ? rest[limit - 1] : undefined;
  const next = end ? Buffer.from(keyOf(end)).toString("base64url") : null;
  return { items: rest.slice(0, limit), next };
}

export function badCursor(): Refusal {
  return invalid("cursor", "cursor must be the `next` of an earlier page.");
}
