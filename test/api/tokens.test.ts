import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { InputError } from "../../lib/errors.ts";
import { readTokens } from "../../services/api/tokens.ts";

const folder = mkdtempSync(join(tmpdir(), "cohort-tokens-"));
afterAll(() => rmSync(folder, { recursive: true }));

function read(content) {
  writeFileSync(join(folder, "tokens.yaml"), content);
  return readTokens(join(folder, "tokens.yaml"));
}

const SECRET = "sEcReT-0123456789abcdef";
const LIST = `- team: red\n  role: write\n  token: ${SECRET}\n`;
const entry = { team: "red", role: "write", token: SECRET };

test.each([
  ["a YAML list", LIST],
  ["a list under tokens", `tokens:\n${LIST}`],
  ["JSON with tabs", JSON.stringify([entry], null, "\t")],
  ["a BOM and CRLF", `\uFEFF${LIST.replaceAll("\n", "\r\n")}`],
  ["UTF-16", Buffer.from(`\uFEFF${LIST}`, "utf16le")],
])("reads %s", (_, content) => {
  const tokens = read(content);
  expect(tokens.find(SECRET)).toMatchObject({ team: "red", role: "write" });
  expect(tokens.find(SECRET.toLowerCase())).toBeNull();
});

test("a token of digits keeps them all", () => {
  const token = "00123456789012345678901";
  expect(read(LIST.replace(SECRET, token)).find(token).team).toBe("red");
});

test("a hash admits its token, but not itself or a short token", () => {
  // FIPS 180-2's examples.
  const long = "abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq";
  const hashes = [
    "248D6A61D20638B8E5C026930C3E6039A33CE45964FF2167F6ECEDD419DB06C1",
    "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
  ];
  const tokens = read(
    JSON.stringify(
      hashes.map((sha256) => ({ team: "red", role: "read", sha256 })),
    ),
  );
  expect(tokens.find(long)).toMatchObject({ team: "red", role: "read" });
  expect(tokens.find(hashes[0].toLowerCase())).toBeNull();
  expect(tokens.find("abc")).toBeNull();
});

test.each([
  ["", /lists no tokens/],
  [SECRET, /lists no tokens/],
  [`${SECRET}: red`, /lists no tokens/],
  [`- ${SECRET}`, /line 1: this is not an entry/],
  [`- ${SECRET}: red`, /line 1: an entry's only keys/],
  [LIST.replaceAll("  ", "\t"), /line 2: .* tabs/],
  [LIST + LIST, /line 4: an earlier entry has the same token/],
  [LIST.replace("write", SECRET), /role must be read or write/],
  [LIST.replace("red", `../${SECRET}`), /team must be/],
  [LIST.replace("token", "sha256"), /64 hexadecimal digits/],
  [`${LIST}  sha256: ${SECRET}`, /exactly one of/],
  [LIST.replace(SECRET, "sEcReT"), /at least 16 characters/],
  [LIST.replace(SECRET, `${SECRET} b`), /no space/],
  [LIST.replace(SECRET, `*${SECRET}`), /alias/],
  [LIST.replace(SECRET, `!${SECRET}`), /line 3: this is not valid YAML/],
  [LIST.replace(SECRET, `"${SECRET}`), /not valid YAML/],
  [LIST.replace(SECRET, `|${SECRET}`), /not valid YAML/],
])("refuses %j without quoting it", (content, message) => {
  expect(() => read(content)).toThrow(InputError);
  expect(() => read(content)).toThrow(message);
  expect(() => read(content)).not.toThrow(/sEcReT/);
});

test("a missing file is named", () => {
  expect(() => readTokens(join(folder, "none"))).toThrow(
    /none: there is no such file/,
  );
});
