/** Reads a file of replies as the groups that a grader takes. */

import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { findColumn, knownColumns, NO_FIELDS } from "../../lib/data/columns.ts";
import { readFileRows } from "../../lib/data/formats/file.ts";
import type { RawRow } from "../../lib/data/formats/format.ts";
import { withDecimalPoint } from "../../lib/data/golds.ts";
import { rowOf } from "../../lib/data/layouts.ts";
import { isEmpty } from "../../lib/data/messages.ts";
import type { Row } from "../../lib/data/rows.ts";
import type { Fields, SingleSource } from "../../lib/data/source.ts";
import { isMapping, show, showAll } from "../../lib/data/values.ts";
import { InputError } from "../../lib/errors.ts";
import type { Reply } from "../../lib/rewards/grading.ts";
import { wordedForFlags } from "../data/source.ts";

export interface ReplyGroup {
  row: Row;
  replies: Reply[];
  /** One for each reply. */
  places: string[];
}

const REPLY_COLUMNS = ["reply", "completion", "response", "output"];
const MAX_GROUP = 1024;

/** Neighbouring rows that differ only in their replies are one group. */
export async function* groupsIn(
  file: string,
  { reply: named, ...given }: Fields,
  decimalMark: SingleSource["decimalMark"],
): AsyncGenerator<ReplyGroup> {
  const names = named ? [named] : REPLY_COLUMNS;
  const fields = { ...NO_FIELDS, ...given };
  const known = knownColumns({ ...fields, reply: named });
  const layout = { fields, system: null, needs: "nothing" } as const;
  let group: ReplyGroup | undefined;
  for await (const raw of readFileRows(file, {
    name: basename(file),
    knownColumns: known,
  })) {
    if (Object.values(raw.columns).every(isEmpty)) continue;
    const { reply, rest } = takeReply(raw, names);
    let row: Row;
    try {
      row = rowOf(withDecimalPoint(rest, fields, decimalMark), layout);
    } catch (error) {
      throw wordedForFlags(error);
    }
    if (
      !group ||
      group.replies.length === MAX_GROUP ||
      !isDeepStrictEqual(group.row.columns, row.columns)
    ) {
      if (group) yield group;
      group = { row, replies: [], places: [] };
    }
    group.replies.push(reply);
    group.places.push(raw.place);
  }
  if (!group) throw new InputError(`${file} has no rows.`);
  yield group;
}

function takeReply(
  raw: RawRow,
  names: string[],
): { reply: Reply; rest: RawRow } {
  const { place } = raw;
  const columns = { ...raw.columns };
  function take(name: string): unknown {
    const found = findColumn(columns, name);
    if (found) delete columns[found.name];
    return found?.value;
  }
  const name = names.find((name) => findColumn(columns, name));
  if (!name) {
    throw new InputError(
      `${place}: there is no reply column (${showAll(names, " or ")}). The row has ${showAll(Object.keys(columns))}. Name the right one with --reply.`,
    );
  }
  const text = textOf(take(name), place);
  const finished = isFinished(take("finished"), place);
  const ids = take("ids");
  const reply = { text, finished, ...(Array.isArray(ids) && { ids }) };
  return { reply, rest: { ...raw, columns } };
}

/** TRL's conversational layout has a list of messages. */
function textOf(value: unknown, place: string): string {
  const last: unknown = Array.isArray(value) ? value.at(-1) : (value ?? "");
  const text = isMapping(last) ? last.content : last;
  if (/^(string|number|boolean)$/.test(typeof text)) return String(text);
  throw new InputError(
    `${place}: the reply must be text or messages, not ${show(value)}.`,
  );
}

function isFinished(value: unknown, place: string): boolean {
  const text = String(value ?? "").trim();
  if (/^(true|yes|1|)$/i.test(text)) return true;
  if (/^(false|no|0)$/i.test(text)) return false;
  throw new InputError(
    `${place}: finished must be true or false, not ${show(value)}.`,
  );
}
