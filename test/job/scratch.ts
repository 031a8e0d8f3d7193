import {
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** A folder of these files, with a space in its path, removed after the test. */
export function folderWith(files: Record<string, string | Uint8Array>): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "cohort test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

const utf16 = (text: string) => Buffer.from(text, "utf16le");

/** The ways that editors and shells save the same text. */
export const SAVED_AS: Record<string, (text: string) => string | Uint8Array> = {
  "UTF-8 with a BOM": (text) => `\uFEFF${text}`,
  "UTF-16 LE, as PowerShell does": (text) =>
    utf16(`\uFEFF${text.replaceAll("\n", "\r\n")}`),
  "UTF-16 BE": (text) => utf16(`\uFEFF${text}`).swap16(),
  "UTF-16 with no BOM": utf16,
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  CR: (text) => text.replaceAll("\n", "\r"),
  "blank lines": (text) => `\n${text.replaceAll("\n", "\n  \n")}`,
  "no last line ending": (text) => text.trimEnd(),
};
