import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Choice } from "../../lib/chat/choice.ts";
import { loadTokenizer } from "../../lib/model/tokenizer.ts";
import { MODELS_FOLDER } from "../oracle/reference.ts";

const tokenizer = loadTokenizer(join(MODELS_FOLDER, "llama"));

function piecesOf(text: string, size: number, stops: object) {
  const all = tokenizer.encode(text);
  const ending = { maxTokens: all.length, kept: {}, dropped: [], ...stops };
  const choice = new Choice(tokenizer, ending);
  const pieces = [];
  while (!choice.end) {
    const ids = all.splice(0, size);
    pieces.push(choice.take({ ids, logprobs: ids, finished: false }).text);
  }
  return { text: pieces.join(""), end: choice.end };
}

test("however the tokens arrive, what is sent is the text before its stop", () => {
  const unit = fc.constantFrom("a", " the", "é", "三", "👍", "\n");
  const text = (maxLength) => fc.string({ unit, minLength: 1, maxLength });
  const size = fc.integer({ min: 1, max: 5 });
  fc.assert(
    fc.property(text(12), text(3), size, (reply, stop, size) => {
      expect(piecesOf(reply, size, { dropped: [stop] })).toEqual({
        text: reply.split(stop)[0],
        end: reply.includes(stop) ? "stop" : "length",
      });
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a job's own stop stays in the text", () => {
  expect(
    piecesOf('{"a": 1} more', 4, { kept: { stopAfterJson: true } }),
  ).toEqual({ text: '{"a": 1}', end: "stop" });
});
