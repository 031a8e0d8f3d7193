/** Where a reply's text ends: at a stop string, or as its JSON object closes. */

export interface TextStops {
  stop?: string[];
  stopAfterJson?: boolean;
}

/** Takes a text piece by piece. Gives the length that it stops at, once it does. */
type Reader = (piece: string) => number;

const NOT_YET = Infinity;

/** The text through its first stop. The last token may have run on past it. */
export function upToStop(text: string, stops: TextStops): string {
  return text.slice(0, stopReader(stops)(text));
}

export function hasTextStops({ stop = [], stopAfterJson }: TextStops): boolean {
  return stop.length > 0 || stopAfterJson === true;
}

/** Takes a reply token by token, and says whether that one completes a stop. */
export function watchForStop(
  stops: TextStops,
  spell: (ids: number[]) => string,
): (id: number) => boolean {
  const read = stopReader(stops);
  // A token's text can depend on the one before, and a character can span several.
  let before: number[] = [];
  let pending: number[] = [];
  let given = 0;
  return (id) => {
    pending.push(id);
    const text = spell(before.concat(pending));
    const whole = text.replace(/\uFFFD+$/, "");
    const piece = whole.slice(given);
    given += piece.length;
    if (piece !== "" && whole === text) {
      [before, pending] = [pending, []];
      given = spell(before).length;
    }
    return read(piece) !== NOT_YET;
  };
}

function stopReader({ stop = [], stopAfterJson }: TextStops): Reader {
  const readers = stop.map(stringReader);
  if (stopAfterJson) readers.push(objectReader());
  return (piece) => Math.min(NOT_YET, ...readers.map((read) => read(piece)));
}

function stringReader(stop: string): Reader {
  let tail = "";
  let dropped = 0;
  return (piece) => {
    tail += piece;
    const start = tail.indexOf(stop);
    if (start >= 0) return dropped + start + stop.length;
    const spare = Math.max(0, tail.length - stop.length);
    tail = tail.slice(spare);
    dropped += spare;
    return NOT_YET;
  };
}

/** Balances the first `{`. Braces in the object's strings do not count. */
function objectReader(): Reader {
  let length = 0;
  let depth = 0;
  let state: "code" | "string" | "escape" = "code";
  return (piece) => {
    for (const character of piece) {
      length += character.length;
      if (state === "escape") state = "string";
      else if (state === "string") {
        if (character === "\\") state = "escape";
        if (character === '"') state = "code";
      } else if (character === "{") depth++;
      else if (depth > 0 && character === '"') state = "string";
      else if (depth > 0 && character === "}" && --depth === 0) return length;
    }
    return NOT_YET;
  };
}
