import { join } from "node:path";
import { expect, test } from "vitest";
import { readServersFile } from "../../lib/servers/file.ts";
import { keyOf } from "../../lib/servers/key.ts";
import { folderWith, SAVED_AS } from "../job/scratch.ts";

const read = (content) =>
  readServersFile(join(folderWith({ "s.yaml": content }), "s.yaml"));

test.each(Object.entries(SAVED_AS))("a servers file may have %s", (_, save) => {
  const { registered } = read(save("judge:\n  url: https://a.example/v1\n"));
  expect([...registered]).toEqual([["judge", { url: "https://a.example/v1" }]]);
});

test.each(Object.entries(SAVED_AS))("a key's file may have %s", (_, save) => {
  const keyFile = join(folderWith({ key: save("sk-1\n") }), "key");
  expect(keyOf({ keyFile }, "a server")).toBe("sk-1");
});

test.each([
  ["judge:\n\turl: https://a.example", /line 2: .*does not allow tabs/],
  ["```yaml\njudge: https://a.example\n```", /line 1: .*lines of Markdown/],
  ["a: https://a.example\na: https://b.example", /line 2: .*given twice/],
  ["gpus: { type: vLLM }", /entry 1: type must be "vllm" or "sglang" or/],
  [`${"- ".repeat(20_000)}a\nb`, /nests? (too )?deep/],
])("a fault is named: %#", (text, cause) => {
  expect(() => read(text)).toThrow(cause);
});
